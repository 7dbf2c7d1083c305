"""Chains and messages, made with `v2xauth pki`."""

import shutil

from rig import pki


def make_chain(directory, flags=""):
    """`root` and `aa` in `trust`, and `car` below them. Returns the HashedId8 of each."""
    commands = {"root": f"root {flags}", "aa": "authority --issuer root", "car": "ticket --issuer aa"}
    ids = {name: pki(directory, f"{command} --out {name}").split()[2] for name, command in commands.items()}
    (directory / "trust").mkdir()
    for name in ("root", "aa"):
        shutil.copy(directory / f"{name}.oer", directory / "trust")
    return ids


def message(directory, flags="", signer="car", psid=37):
    """A DENM by default, since that stays fresh on the slowest machine."""
    return bytes.fromhex(pki(directory, f"message --signer {signer} --psid {psid} {flags}"))
