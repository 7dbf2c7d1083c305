"""Measures what asking for certificates gains on a lossy road, in real time."""

import json
import random
import time
from pathlib import Path

from rig import V2XAUTH, Rig, compile_protocol, pki, run
from signing_station import SigningStation

LOSS = 0.1
CAMS_FOR_A_PSEUDONYM = 15


def measure_requests(directory: Path, seconds: int) -> None:
    """Two daemons hear each other. Two more only sign, and a listener for each meets the same losses."""
    home = directory / "requests"
    cams = 10 * seconds
    pki(directory, "root --out requests/trust/root --profile eu")
    pki(home, "authority --out trust/aa --issuer trust/root")
    names = ("a", "b", "deaf-a", "deaf-b")
    for name in names:
        for number in range(cams // CAMS_FOR_A_PSEUDONYM + 2):
            pki(home, f"ticket --out {name}-tickets/{number} --issuer trust/aa")
    sample = pki(home, "message --signer a-tickets/0 --psid 36 --location 48,11")
    cam = bytes.fromhex(
        json.loads(run(V2XAUTH, "verify", "-", "--json", input=sample, check=False).stdout)["payload"]
    )

    protocol = compile_protocol(home)
    with Rig(home) as rig:
        signers = [
            SigningStation(rig, protocol, name, f"[[signer]]\ndirectory = '{name}-tickets'\npsids = 36")
            for name in names
        ]
        hearers = [signers[1], signers[0], *(SigningStation(rig, protocol, name, "") for name in ("c", "d"))]
        generator = random.Random(1)
        for number in range(cams):
            for side in (0, 1):
                is_lost = generator.random() < LOSS
                for place in (side, side + 2):
                    client = signers[place].client
                    # The two vehicles change at different times.
                    if (number + 7 * side) % CAMS_FOR_A_PSEUDONYM == 0:
                        client.pseudonym("prepare")
                        client.pseudonym("commit")
                    packet = client.sign(36, cam)
                    if not is_lost:
                        hearers[place].hear(packet)
                time.sleep(0.05)
        print(
            f"CAMs lost as unknown_signer, with {LOSS:.0%} radio loss"
            f" and a new pseudonym after {CAMS_FOR_A_PSEUDONYM} CAMs"
        )
        for label, pair in (("daemons that ask and answer", hearers[:2]), ("listeners", hearers[2:])):
            lost = sum(hearer.outcomes().get("unknown_signer", 0) for hearer in pair)
            print(f"  {label:<28} {lost} of {sum(hearer.heard for hearer in pair)}")
