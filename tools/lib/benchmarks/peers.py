"""Sets the fastest other libraries beside OpenSSL and v2xauth. They are only yardsticks."""

import hashlib
import importlib
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.files import ON_ONE_CORE, openssl_verifications_per_second
from rig import BUILD, V2XAUTH

PEERS = BUILD / "peers"


def install(package: str, *more: str) -> bool:
    """Both peers are in their makers' own packages on PyPI, though not for every processor."""
    command = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--only-binary=:all:",
        "--ignore-installed",
        "--prefix",
        PEERS / package,
    ]
    if (PEERS / package).exists() or subprocess.run(
        [*map(str, command), package, *more], capture_output=True
    ).returncode == 0:
        return True
    print(f"{package} does not install here, so it is left out")
    return False


def measure_aws_lc(rounds: int) -> None:
    """awscrt is a thin layer over the AWS-LC that it contains."""
    sys.path.append(str(next(PEERS.rglob("_awscrt*.so")).parent))
    crypto = importlib.import_module("awscrt.crypto")
    for curve, digest in ((256, hashlib.sha256().digest()), (384, hashlib.sha384().digest())):
        key = crypto.EC.new_generate(crypto.ECType[f"P_{curve}"])
        signature = key.sign(digest)
        rates, ratios = [], []
        for _ in range(rounds):
            start = time.thread_time()
            if not all(key.verify(digest, signature) for _ in range(2000)):
                raise RuntimeError("AWS-LC refused its own signature")
            rates.append(2000 / (time.thread_time() - start))
            ratios.append(rates[-1] / openssl_verifications_per_second(curve))
        print(
            f"AWS-LC, P-{curve}, called from Python: {1e6 / statistics.median(rates):.1f} us,"
            f" {statistics.median(ratios):.2f}x OpenSSL",
            flush=True,
        )


def measure_peers(rounds: int) -> None:
    flags = []
    environment = dict(os.environ)
    # Without IFMA, crypto_mb does no curve arithmetic.
    if "avx512ifma" in Path("/proc/cpuinfo").read_text() and install("ipp-crypto", "intel-cmplr-lib-rt"):
        library = next(PEERS.rglob("libcrypto_mb.so"))
        flags = ["--crypto-mb", str(library)]
        environment["LD_LIBRARY_PATH"] = str(library.parent)  # For the libraries of Intel's compiler.
    command = [
        *ON_ONE_CORE,
        V2XAUTH,
        "bench",
        "--only",
        "ecdsa",
        "--backend",
        "cpu",
        "--rounds",
        rounds,
        *flags,
    ]
    subprocess.run([str(word) for word in command], env=environment, check=True)
    if install("awscrt"):
        measure_aws_lc(rounds)
