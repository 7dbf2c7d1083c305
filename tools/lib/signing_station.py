"""A daemon that signs, with a client of its signing socket."""

import socket
from pathlib import Path
from types import ModuleType
from typing import Any

from rig import Daemon, Rig, free_address


class SigningClient:
    def __init__(self, rig: Rig, protocol: ModuleType, path: Path) -> None:
        self.protocol = protocol
        self.socket = rig.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        self.socket.settimeout(60)
        self.socket.connect(str(path))

    def ask(self, **body: Any) -> Any:
        self.socket.send(self.protocol.Request(version=1, **body).SerializeToString())
        return self.protocol.Reply.FromString(self.socket.recv(65536))

    def try_to_sign(self, psid: int, payload: bytes, **fields: Any) -> Any:
        return self.ask(sign={"psid": psid, "payload": payload, **fields}).signed_packet

    def sign(self, psid: int, payload: bytes, **fields: Any) -> bytes:
        answer = self.try_to_sign(psid, payload, **fields)
        if answer.problem:
            raise RuntimeError(answer.problem)
        return bytes(answer.packet)

    def pseudonym(self, step: str, psid: int = 36, **fields: Any) -> Any:
        return self.ask(change_pseudonym={"step": f"STEP_{step.upper()}", "psid": psid, **fields}).pseudonym


class SigningStation(Daemon):
    """Its files have its name, in the rig's directory. `signers` ends its configuration, and may be empty."""

    def __init__(
        self, rig: Rig, protocol: ModuleType, name: str, signers: str, trust: str = "trust", **options: Any
    ) -> None:
        self.address = free_address(socket.SOCK_DGRAM)
        self.config = rig.directory / f"{name}.toml"
        signing = f"sign.socket = '{name}.sign'\n" if signers else ""
        self.config.write_text(f"trust.directory = '{trust}'\n{signing}{signers}")
        flags = ["--config", str(self.config), "--udp", self.address, "--expiry-ms", "60000"]
        super().__init__(rig, flags, name=name, **options)
        if signers:
            self.client = SigningClient(rig, protocol, rig.directory / f"{name}.sign")
        self._radio = rig.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self.heard = 0

    def hear(self, packet: bytes) -> None:
        host, port = self.address.split(":")
        self._radio.sendto(packet, (host, int(port)))
        self.heard += 1

    def outcomes(self) -> dict[str, int]:
        """Of all that it has heard."""
        return {name: count for name, count in self.settled(self.heard)["outcomes"].items() if count}
