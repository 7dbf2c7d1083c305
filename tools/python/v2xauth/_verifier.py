import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal, TypeVar

from . import _native
from ._arguments import (
    EPOCH,
    MICROSECOND,
    NOW,
    Buffer,
    Duration,
    Path,
    Psid,
    Time,
    to_bytes,
    to_count,
    to_duration,
    to_psid,
    to_time,
)
from ._native import Error
from ._record import Record

Framing = Literal[
    "auto",
    "bare",
    "wsmp",
    "geonetworking",
    "ethernet",
    "commsignia",
    "ieee802_11",
    "radiotap",
    "linux_cooked",
    "linux_cooked_v2",
    "exported_pdu",
    "ppi",
    "loopback",
    "ip",
    "tzsp",
]
Trust = Path | Buffer | Sequence[Buffer] | Mapping[str, Buffer]
KeyFile = TypeVar("KeyFile", bound=Path)
Service = TypeVar("Service", bound=Psid)

_FRAMINGS = {name: number for name, number in _native.framings().items() if name != "unknown"}


class TrustWarning(UserWarning):
    """A file of the trust is of no use, or overdue."""


class BrokenFileError(Error):
    """A file is cut off or damaged. `records` has those of the frames before that place."""

    records: Sequence[Record] = ()


class Verifier:
    """Judges frames as the daemon does, and remembers what it has verified, so a replay is a `duplicate`.

    Threads may share one, and then take turns. The GIL is released while frames are verified.

    trust: a trust directory; or the content of one file, a list of contents, or contents by name.
    keys: key files of Rapid Authentication, hash chains and DKEMA, with the PSIDs that each may speak for.
    update_psids: for a hash chain among `keys`, the PSID whose certificates may replace its chain.
    country, position: where the receiver is, for messages that have no position. The latter is in degrees.
    clock: what freshness is judged against, as with --clock. It overrides the times that come with frames.
    clock_offset: added to the clock. A number is in seconds.
    freshness: by PSID, how old a message may be and how far ahead of the clock.
    content: by PSID, the most that is checked of a payload.
    send: False makes all Neighbor Discovery `ignored`.
    signed_bytes: whether records have the whole signed packet.
    threads: workers that check signatures. With none, the caller's thread does.
    memory: settings of the [memory] section of the daemon's configuration, as in {"signer_tables_mib": 16}.
    """

    def __init__(
        self,
        trust: Trust | None = None,
        *,
        keys: Mapping[KeyFile, Iterable[Psid]] | None = None,
        update_psids: Mapping[KeyFile, Psid] | None = None,
        country: str | int | Iterable[str | int] = (),
        position: tuple[float, float] | None = None,
        clock: str | datetime | None = None,
        clock_offset: Duration = 0,
        freshness: Mapping[Service, tuple[Duration, Duration]] | None = None,
        content: Mapping[Service, Literal["ssp", "type", "off"]] | None = None,
        send: bool = True,
        signed_bytes: bool = False,
        threads: int = 0,
        memory: Mapping[str, int] | None = None,
    ) -> None:
        options: list[tuple[object, ...]] = [
            ("clock_offset", to_duration(clock_offset)),
            ("send", bool(send)),
            ("threads", to_count(threads, "threads")),
        ]
        for file, psids in (keys or {}).items():
            options.append(("key", os.fsencode(file), [to_psid(psid) for psid in psids]))
        for file, psid in (update_psids or {}).items():
            options.append(("update_psid", os.fsencode(file), to_psid(psid)))
        for name in [country] if isinstance(country, str | int) else country:
            options.append(("country", str(name)))
        if position is not None:
            latitude, longitude = position
            options.append(("position", latitude, longitude))
        for psid, (max_age, max_ahead) in (freshness or {}).items():
            options.append(("freshness", to_psid(psid), to_duration(max_age), to_duration(max_ahead)))
        for psid, depth in (content or {}).items():
            options.append(("content_check", to_psid(psid), depth))
        for name, value in (memory or {}).items():
            options.append(("memory", name, to_count(value, name)))

        self._verifier = _native.new_verifier(*options)
        self._lock = threading.Lock()
        self._signed_bytes = signed_bytes
        if isinstance(clock, datetime):
            clock = (EPOCH + to_time(clock) * MICROSECOND).isoformat()
        self._clock = clock
        if clock is not None:
            _native.set_clock(self._verifier, clock)
        #: What is of no use or overdue in the trust that is in force. Each is also a TrustWarning.
        self.warnings: list[str] = []
        if trust is not None:
            self._set_trust(trust)

    def set_trust(self, trust: Trust) -> None:
        """Replaces the trusted certificates and lists, and keeps the memory of duplicates.

        After an Error, the earlier trust is still in force.
        """
        self._set_trust(trust)

    def _set_trust(self, trust: Trust) -> None:
        if isinstance(trust, str | os.PathLike):
            with self._lock:
                self.warnings = _native.trust_directory(self._verifier, os.fsencode(trust))
        else:
            if isinstance(trust, bytes | bytearray | memoryview):
                trust = [trust]
            if not isinstance(trust, Mapping):
                trust = {f"file {number}": content for number, content in enumerate(trust, 1)}
            files = tuple((os.fsencode(name), to_bytes(content, name)) for name, content in trust.items())
            with self._lock:
                self.warnings = _native.trust_bytes(self._verifier, files)
        for warning in self.warnings:
            warnings.warn(warning, TrustWarning, stacklevel=3)

    def verify(self, frame: Buffer, *, time: Time | None = None, framing: Framing = "auto") -> Record:
        """Judges one frame as received at `time`, or now. A number is in seconds since 1970."""
        return self.verify_many((frame,), time=time, framing=framing)[0]

    def verify_many(
        self,
        frames: Iterable[Buffer],
        *,
        time: Time | None = None,
        times: Iterable[Time] | None = None,
        framing: Framing = "auto",
    ) -> list[Record]:
        """Judges the frames in order, as received at `time`, each at its own of `times`, or now.

        It is several times as fast as `verify`, since signatures are checked side by side.
        `framing` names the header that each frame starts with, and "auto" tells it by the first bytes.
        """
        if isinstance(frames, bytes | bytearray | str):
            raise TypeError("verify_many takes a list of frames; for one frame, call verify")
        if framing not in _FRAMINGS:
            raise ValueError(f"{framing!r} is not a framing: give one of {', '.join(_FRAMINGS)}")
        if time is not None and times is not None:
            raise ValueError("give either time or times")
        # All is checked first, so that a refused call leaves no frame in the duplicate memory.
        contents = tuple([frame if type(frame) is bytes else to_bytes(frame, "a frame") for frame in frames])
        own_times = () if times is None else tuple(map(to_time, times))
        if times is not None and len(own_times) != len(contents):
            raise ValueError(f"there are {len(contents)} frames and {len(own_times)} times")
        batch_time = NOW if time is None else to_time(time)
        with self._lock:
            _native.set_clock(self._verifier, self._clock or "capture")
            return _native.verify(
                self._verifier,
                contents,
                _FRAMINGS[framing],
                batch_time,
                own_times,
                Record,
                self._signed_bytes,
            )

    def verify_file(self, path: Path, *, field: str = "") -> list[Record]:
        """Judges a capture, text or packets, compressed or not, like `v2xauth verify`. "-" is standard input.

        A capture is judged by its capture times. In a file without times, each message is judged by its own
        time, and its record has `clock == "message"`. `field` is as `--field`.
        """
        batches = self._batches_of(path, field)
        records: list[Record] = []
        try:
            for batch in batches:
                records += batch
        except BrokenFileError as error:
            error.records = records
            raise
        return records

    def iter_file(self, path: Path, *, field: str = "") -> Iterator[Record]:
        """The same as `verify_file`, in constant memory."""
        return (record for batch in self._batches_of(path, field) for record in batch)

    def _batches_of(self, path: Path, field: str) -> Iterator[list[Record]]:
        file, name, has_times = _native.open_file(os.fsencode(path), field)
        clock = self._clock or ("capture" if has_times else "message")
        if clock == "capture" and not has_times:
            raise Error(f"{name} has no capture times; give clock message, now or a time")

        def read() -> int:
            try:
                return _native.read_batch(file)
            except Error as error:
                raise BrokenFileError(*error.args) from None

        def verify() -> list[Record]:
            with self._lock:
                _native.set_clock(self._verifier, clock)
                return _native.verify_batch(self._verifier, file, name, Record, self._signed_bytes)

        return (verify() for _ in iter(read, 0))
