"""The messages of the daemon's socket.

protocol.binpb describes proto/v2xauth.proto. Unlike generated code, a descriptor loads in every release of
protobuf, and installing the package then needs no protoc. To make it again, run in the repository's root:

protoc --experimental_allow_proto3_optional -Iproto -otools/python/v2xauth/protocol.binpb v2xauth.proto
"""

import functools
import socket
from importlib import resources
from typing import Any, get_args

from ._arguments import EPOCH, MICROSECOND
from ._native import Error
from ._record import Outcome, Record

VERSION = 1
# A shorter read would lose the rest of a packet.
REPLY_BYTES = 65536
OUTCOMES: dict[int, Outcome] = dict(enumerate(get_args(Outcome), 1))
SIGNATURES = dict(enumerate(["unchecked", "invalid", "valid"]))


@functools.cache
def message_class(name: str) -> Any:
    # Importing protobuf takes longer than all the rest, and only `listen` needs it.
    from google.protobuf import descriptor_pb2, message_factory

    description = (resources.files("v2xauth") / "protocol.binpb").read_bytes()
    files = descriptor_pb2.FileDescriptorSet.FromString(description).file
    return message_factory.GetMessages(files)[f"v2xauth.v1.{name}"]


def _address(value: bytes) -> str | None:
    return socket.inet_ntop(socket.AF_INET6, value) if value else None


def to_record(message: Any) -> Record:
    if message.outcome not in OUTCOMES or message.signature not in SIGNATURES:
        raise Error("the daemon sent an outcome that this release does not know")
    fields: dict[str, Any] = dict.fromkeys(Record._fields)
    # This lists the fields that are present, which is when the JSON has them too.
    for field, value in message.ListFields():
        if field.name in ("generation_time", "reception_time", "deadline"):
            fields[field.name] = f"{EPOCH + value * MICROSECOND:%Y-%m-%dT%H:%M:%S.%fZ}"
        elif field.name in fields:
            fields[field.name] = value.hex() if isinstance(value, bytes) else value
    fields.update(
        frame=message.frame,
        outcome=OUTCOMES[message.outcome],
        signature=SIGNATURES[message.signature],
        labels=[OUTCOMES[label] for label in message.labels if label in OUTCOMES] or None,
    )
    if message.link_address:
        fields.update(
            link_address=message.link_address.hex(":"), link_address_signed=message.link_address_signed
        )
    if message.HasField("latitude"):
        fields.update(
            latitude=message.latitude / 1e7,
            longitude=message.longitude / 1e7,
            position_signed=message.position_signed,
        )
    if message.HasField("neighbor_discovery"):
        facts = message.neighbor_discovery
        fields.update(
            signer=_address(message.signer),
            message=facts.message or None,
            cga=facts.cga or None,
            address=_address(facts.address),
            link_layer_address=facts.link_layer_address.hex(":") or None,
            target=_address(facts.target),
            destination=_address(facts.destination),
            prefixes=[f"{_address(prefix.address)}/{prefix.length}" for prefix in facts.prefixes] or None,
            nonce=facts.nonce or None,
        )
    return Record(**fields)
