from typing import Literal, NamedTuple

Outcome = Literal[
    "ignored",
    "malformed",
    "unsupported",
    "unsigned",
    "bad_address",
    "unknown_signer",
    "unknown_issuer",
    "bad_certificate",
    "revoked",
    "outside_validity",
    "not_permitted",
    "outside_region",
    "stale",
    "future",
    "duplicate",
    "bad_signature",
    "verified",
    "expired",
    "overload",
    "skipped",
]


class Record(NamedTuple):
    """The fields and values of `v2xauth verify --json`. A field that does not apply is None.

    Bytes are in hex and times in ISO 8601. Unless `outcome` is "verified", the rest is only what the frame
    claims. `pandas.DataFrame(records)` makes a column of each field.
    """

    # native/records.cpp fills the fields in this order.
    frame: int
    scheme: str | None
    outcome: Outcome
    detail: str | None
    labels: list[Outcome] | None
    signature: Literal["valid", "invalid", "unchecked"]
    signer: str | None
    pseudonym: str | None
    issuer: str | None
    missing_issuer: str | None
    psid: int | None
    btp_port: int | None
    ssp: str | None
    ssp_kind: str | None
    content: str | None
    payload: str | None
    signed_bytes: str | None
    proves: str | None
    region: str | None
    generation_time: str | None
    reception_time: str | None
    deadline: str | None
    origin: str | None
    sender: str | None
    clock: str | None
    message: str | None
    cga: str | None
    address: str | None
    link_layer_address: str | None
    target: str | None
    destination: str | None
    prefixes: list[str] | None
    nonce: str | None
    sender_name: str | None
    link_address: str | None
    link_address_signed: bool | None
    latitude: float | None
    longitude: float | None
    position_signed: bool | None
    signal_dbm: int | None
    repeat: bool | None

    def as_dict(self) -> dict[str, object]:
        """The fields that apply, as in the JSON."""
        return {name: value for name, value in zip(self._fields, self, strict=True) if value is not None}

    def __bool__(self) -> bool:
        """Whether it is verified. Otherwise `if verifier.verify(frame):` would let every forgery pass."""
        return self.outcome == "verified"

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{name}={value!r}' for name, value in self.as_dict().items())})"
