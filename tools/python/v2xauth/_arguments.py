"""Checks what callers give, and turns it into what the C library takes."""

import operator
import os
import warnings
from datetime import datetime, timedelta, timezone

from . import _native

Path = str | os.PathLike[str]
Buffer = bytes | bytearray | memoryview
Time = datetime | float
Duration = timedelta | float
# A number, or a name such as "spat".
Psid = int | str

NOW = -(2**63)
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MICROSECOND = timedelta(microseconds=1)
YEAR_10000 = 253_402_300_800


def to_bytes(value: Buffer, what: str) -> bytes:
    if type(value) is bytes:
        return value
    try:
        return memoryview(value).tobytes()
    except TypeError:
        advice = "; bytes.fromhex() reads hex" if isinstance(value, str) else ""
        raise TypeError(f"{what} must be bytes, not {type(value).__name__}{advice}") from None


def to_time(time: Time) -> int:
    """In microseconds since 1970."""
    if isinstance(time, datetime):
        if time.utcoffset() is None:
            raise ValueError(f"{time} has no time zone; give it one, such as datetime.timezone.utc")
        if time < EPOCH:
            raise ValueError(f"{time} is before 1970")
        return (time - EPOCH) // MICROSECOND
    if not hasattr(time, "__float__"):
        raise TypeError(f"a time must be a datetime or seconds since 1970, not {type(time).__name__}")
    seconds = float(time)
    if not 0 <= seconds < YEAR_10000:
        raise ValueError(f"{time} is not a time in seconds since 1970")
    return round(seconds * 1e6)


def to_duration(duration: Duration) -> int:
    """In microseconds."""
    return (duration if isinstance(duration, timedelta) else timedelta(seconds=duration)) // MICROSECOND


def to_psid(psid: Psid) -> int:
    number, doubt = _native.read_psid(psid if isinstance(psid, str) else str(operator.index(psid)))
    if number is None:
        raise ValueError(f"{psid!r} is not a PSID")
    if doubt:
        warnings.warn(doubt, stacklevel=3)
    return number


def to_count(count: int, what: str) -> int:
    if operator.index(count) < 0:
        raise ValueError(f"{what} must not be negative, and is {count}")
    return count
