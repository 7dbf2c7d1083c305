import collections
import contextlib
import os
import socket as sockets
import time
from collections.abc import Iterable
from typing import Any, Literal, get_args

from ._arguments import Buffer, Path, Psid, to_bytes, to_psid
from ._native import Error
from ._protocol import OUTCOMES, REPLY_BYTES, VERSION, message_class, to_record
from ._record import Record

Label = Literal["unsigned", "unknown_issuer", "duplicate"]

_START_UP_SECONDS = 2
_ANSWER_SECONDS = 10


class Listener:
    """A subscription to a daemon, which `listen` makes. Iterating gives its records. It is for one thread."""

    def __init__(self, path: str, subscription: dict[str, object], timeout: float | None) -> None:
        self._path = path
        self._timeout = timeout
        self._missed_in_daemon = self._late = 0
        self._waiting: collections.deque[Any] = collections.deque()
        request = message_class("Request")(version=VERSION, subscribe=subscription)
        self._socket = sockets.socket(sockets.AF_UNIX, sockets.SOCK_SEQPACKET)
        try:
            self._subscribe(request.SerializeToString())
        except BaseException:
            self.close()
            raise

    @property
    def missed(self) -> int:
        """How many messages were lost by reading too slowly, with those whose deadline had passed."""
        return self._missed_in_daemon + self._late

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> "Listener":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> "Listener":
        return self

    def __next__(self) -> Record:
        give_up = None if self._timeout is None else time.monotonic() + self._timeout
        while self._socket.fileno() >= 0:
            if not self._waiting:
                reply = self._receive(None if give_up is None else max(give_up - time.monotonic(), 0))
                self._missed_in_daemon = reply.missed
                self._waiting.extend([reply.record] if reply.HasField("record") else reply.records.record)
                continue
            record = self._waiting.popleft()
            # A record can grow old in the socket, while this program is busy.
            if record.HasField("deadline") and time.time_ns() // 1000 > record.deadline:
                self._late += 1
                continue
            return to_record(record)
        raise StopIteration

    def _subscribe(self, request: bytes) -> None:
        give_up = time.monotonic() + _START_UP_SECONDS
        while True:
            try:
                self._socket.connect(self._path)
                break
            except (FileNotFoundError, ConnectionRefusedError) as error:
                if time.monotonic() >= give_up:
                    raise Error(f"v2xauthd is not listening on {self._path}: {error.strerror}") from error
                time.sleep(0.01)
            except OSError as error:
                raise Error(f"cannot connect to {self._path}: {error.strerror or error}") from error
        # A daemon that has hung up may have said why.
        with contextlib.suppress(ConnectionError):
            self._socket.send(request, sockets.MSG_NOSIGNAL)
        if not self._receive(_ANSWER_SECONDS).HasField("subscribed"):
            raise Error(f"the daemon on {self._path} did not confirm the subscription")

    def _receive(self, seconds: float | None) -> Any:
        from google.protobuf.message import DecodeError

        self._socket.settimeout(seconds)
        try:
            packet = self._socket.recv(REPLY_BYTES)
        except (TimeoutError, BlockingIOError):
            raise TimeoutError(f"nothing came from the daemon on {self._path} in time") from None
        except ConnectionResetError:
            packet = b""
        if not packet:
            raise Error(f"the daemon on {self._path} closed the connection")
        try:
            reply = message_class("Reply").FromString(packet)
        except DecodeError:
            reply = None
        if reply is None or reply.version != VERSION:
            raise Error(f"{self._path} does not speak version {VERSION} of the v2xauth protocol")
        if reply.HasField("error"):
            raise Error(f"the daemon on {self._path} refused: {reply.error}")
        return reply


def listen(
    socket: Path = "/run/v2xauth/v2xauthd.sock",
    *,
    psids: Iterable[Psid] = (),
    senders: Iterable[str] = (),
    types: Iterable[str] = (),
    ssp: tuple[Buffer, Buffer] = (b"", b""),
    copies: bool = False,
    refusals: bool = False,
    send: bool = False,
    also: Iterable[Label] = (),
    signed_bytes: bool = False,
    timeout: float | None = None,
) -> Listener:
    """Subscribes to what a daemon delivers, as `v2xauth listen` does. Raises Error if the daemon goes away.

    psids, send: the services, and Neighbor Discovery. With neither, it takes everything.
    senders, types: only those, by address or name, and by a name such as "map".
    ssp: a value and a mask, under which the signer's SSP must equal it.
    copies: also a momentary message's first copy from each further sender.
    refusals: refused frames in place of messages.
    also: the labels under which it takes messages that are not verified, where the daemon delivers those.
    timeout: after this many seconds without a record, iterating raises TimeoutError, and may then go on.
    """
    numbers = {name: number for number, name in OUTCOMES.items() if name in get_args(Label)}
    labels = list(also)
    for label in labels:
        if label not in numbers:
            raise ValueError(f"{label!r} is not a label: give one of {', '.join(numbers)}")
    subscription = {
        "psids": [to_psid(psid) for psid in psids],
        "senders": list(senders),
        "types": list(types),
        "ssp_value": to_bytes(ssp[0], "an SSP"),
        "ssp_mask": to_bytes(ssp[1], "a mask"),
        "copies": copies,
        "refusals": refusals,
        "send": send,
        "labels": [numbers[label] for label in labels],
        "with_signed_bytes": signed_bytes,
        "several_to_a_packet": True,
    }
    return Listener(os.fspath(socket), subscription, timeout)
