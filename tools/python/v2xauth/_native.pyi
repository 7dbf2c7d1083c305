from typing import NewType

from ._record import Record

_Verifier = NewType("_Verifier", object)
_Signer = NewType("_Signer", object)
_File = NewType("_File", object)

class Error(Exception): ...

def new_verifier(*options: tuple[object, ...]) -> _Verifier: ...
def trust_directory(verifier: _Verifier, directory: bytes, /) -> list[str]: ...
def trust_bytes(verifier: _Verifier, files: tuple[tuple[bytes, bytes], ...], /) -> list[str]: ...
def set_clock(verifier: _Verifier, clock: str, /) -> None: ...
def verify(
    verifier: _Verifier,
    frames: tuple[bytes, ...],
    framing: int,
    time: int,
    times: tuple[int, ...],
    record: type[Record],
    signed_bytes: bool,
    /,
) -> list[Record]: ...
def open_file(path: bytes, field: str, /) -> tuple[_File, str, bool]: ...
def read_batch(file: _File, /) -> int: ...
def verify_batch(
    verifier: _Verifier, file: _File, origin: str, record: type[Record], signed_bytes: bool, /
) -> list[Record]: ...
def new_signer(key: bytes, certificate: bytes, updates: bytes, /) -> _Signer: ...
def sign(
    signer: _Signer,
    payload: bytes,
    psid: int,
    time: int,
    has_headers: bool,
    has_position: bool,
    latitude: float,
    longitude: float,
    elevation: float,
    expiry: int,
    radius: int,
    attach_certificate: bool,
    content: str,
    /,
) -> bytes: ...
def framings() -> dict[str, int]: ...
def read_psid(text: str, /) -> tuple[int | None, str]: ...
def version() -> str: ...
