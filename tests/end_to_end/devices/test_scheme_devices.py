"""The keyed kernels, through OpenCL (PoCL will do) and the stand-in for the CUDA driver. Neither is a GPU."""

import json
import random

import pytest

from conftest import nonzero, verify
from reference_envelope import Verifier, file_is_good
from reference_keys import read_key
from rig import BUILD, ROOT, V2XAUTH, generate, run
from scheme_tools import NOW, iso, pki, sign

SCHEMA = ROOT / "config/schema.toml"
# The first launch after those of the self-test, where there are keys.
AFTER_SELF_TEST = "53"


@pytest.fixture(scope="module", params=["rapid", "hashchain", "dkema"])
def keyed_road(request, tmp_path_factory):
    schema = {"schema": SCHEMA} if request.param == "rapid" else {}
    return generate(tmp_path_factory.mktemp("road"), scheme=request.param, count=200, forged=0.1, **schema)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    directory = tmp_path_factory.mktemp("keys")
    pki("rapid", "--out", directory / "rapid", "--schema", SCHEMA)
    pki("dkema", "--out", directory / "dkema")
    return directory


def run_verify(road, environment, *flags, config="v2xauth.toml"):
    command = [V2XAUTH, "verify", road / "traffic.pcap", "--config", road / config, *flags]
    return run(*command, check=False, env=environment)


def summary(road, environment, *flags, **options):
    stats = json.loads(run_verify(road, environment, "--summary", *flags, **options).stdout)
    assert nonzero(stats) == {"verified": 180, "bad_signature": 20}
    return stats["backends"]


def faulty(environment, fault, from_launch="0"):
    return {**environment, "V2XAUTH_STAND_IN_FAULT": fault, "V2XAUTH_STAND_IN_FAULT_AT": from_launch}


def test_a_named_device_does_all_the_jobs_with_the_same_records(keyed_road, device):
    backend, environment = device
    arguments = [keyed_road / "traffic.pcap", "--config", keyed_road / "v2xauth.toml", "--backend"]
    assert verify(*arguments, backend, env=environment) == verify(*arguments, "openssl")
    assert summary(keyed_road, environment, "--backend", backend)[backend]["jobs"] == 200


def test_secrets_stay_off_a_device_that_was_not_named(keyed_road, stand_in_cuda):
    config = (keyed_road / "v2xauth.toml").read_text() + "[verify]\ncpu_share = 0.0\n"
    (keyed_road / "capped.toml").write_text(config)
    backends = summary(keyed_road, stand_in_cuda, config="capped.toml")
    assert backends["cuda"]["jobs"] == (200 if "rapid" in config else 0)


@pytest.mark.parametrize(
    ("fault", "reason"), [("accepts-keyed", "known to be bad"), ("refuses-all", "known to be good")]
)
def test_the_cpu_takes_over_from_a_device_that_starts_to_lie(keyed_road, stand_in_cuda, fault, reason):
    backends = summary(keyed_road, faulty(stand_in_cuda, fault, AFTER_SELF_TEST), "--backend", "cuda")
    assert reason in backends["cuda"]["failure"]


def test_a_device_that_lies_from_the_start_gets_no_traffic(keyed_road, stand_in_cuda):
    result = run_verify(keyed_road, faulty(stand_in_cuda, "accepts-keyed"), "--backend", "cuda")
    assert (result.returncode, result.stdout) == (2, "")
    assert "self-test" in result.stderr


def sign_on(keys, backend, environment):
    """What it has to say on standard error, once the reference has verified all that it signed."""
    command = [
        V2XAUTH,
        "sign",
        "--key",
        keys / "rapid.key",
        "--psid",
        137,
        "--time",
        iso(NOW),
        "--gpu",
        backend,
    ]
    result = run(*command, input="north,red,1\nwest,green,2\n" * 20, env=environment)
    verifier = Verifier([(read_key(keys / "rapid.pub"), [137])])
    assert [verifier.judge(bytes.fromhex(line))[0] for line in result.stdout.split()] == ["verified"] * 40
    return result.stderr


def test_a_device_makes_tokens_tables_and_signatures(keys, device):
    assert sign_on(keys, *device) == ""


@pytest.mark.parametrize("fault", ["miscalculates", "skips-kernels", "crashes"])
def test_nothing_that_a_faulty_device_makes_is_sent(keys, stand_in_cuda, fault):
    warnings = sign_on(keys, "cuda", faulty(stand_in_cuda, fault))
    assert "the CPU makes tokens" in warnings
    assert "the CPU signs" in warnings


def test_a_private_key_goes_to_no_device_unasked(keys, stand_in_cuda):
    command = [V2XAUTH, "sign", "--key", keys / "rapid.key", "--psid", 137]
    assert run(*command, input="north,red,1", env=faulty(stand_in_cuda, "crashes")).stderr == ""


def test_a_device_signs_and_checks_a_file(keys, device, tmp_path):
    backend, environment = device
    file, content = tmp_path / "map", random.Random(1).randbytes(20001)
    file.write_bytes(content)
    [signature] = sign(keys / "dkema.key", "--detached", file, "--gpu", backend, env=environment)
    assert file_is_good(read_key(keys / "dkema.key"), signature.hex(), content)
    (tmp_path / "sig").write_text(signature.hex())
    flags = ["--signature", tmp_path / "sig", "--key", f"{keys}/dkema.key:32", "--backend", backend]
    assert verify(file, *flags, env=environment)[0] == 0
    file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    assert verify(file, *flags, env=environment)[0] == 1


def test_a_faulty_device_signs_no_file(keys, stand_in_cuda):
    command = [V2XAUTH, "sign", "--key", keys / "dkema.key", "--psid", 1, "--detached", "--gpu", "cuda"]
    result = run(*command, input="x", check=False, env=faulty(stand_in_cuda, "miscalculates"))
    assert (result.returncode, result.stdout) == (2, "")
    assert "self-test" in result.stderr


def test_gpu_check_fails_a_device_that_miscalculates(stand_in_cuda):
    result = run(
        BUILD / "bin/v2xauth-gpu-check", "--quick", env=faulty(stand_in_cuda, "miscalculates"), check=False
    )
    assert result.returncode == 1
    assert "a root differs" in result.stderr
