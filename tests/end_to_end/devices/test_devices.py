"""The programs on OpenCL (PoCL will do) and on the stand-in for the CUDA driver. Neither is a GPU."""

import json
import os

import pytest

from conftest import PATIENT, free_udp_address, nonzero, verify
from rig import BUILD, V2XAUTH, Daemon, generate, run

GPU_CHECK = BUILD / "bin/v2xauth-gpu-check"
ROAD_OUTCOMES = {"verified": 380, "bad_signature": 20}
# The first launch after those of the self-test, which has RSA too wherever SEND is on.
AFTER_SELF_TEST = "49"
AFTER_ECDSA_SELF_TEST = "37"


def summary(road, backend, environment=None):
    flags = ["--trust", road / "trust", "--summary", "--backend", backend]
    return run(V2XAUTH, "verify", road / "traffic.pcap", *flags, check=False, env=environment)


def test_a_named_device_does_all_the_jobs_with_the_same_records(road, device):
    backend, environment = device
    arguments = [road / "traffic.pcap", "--trust", road / "trust", "--backend"]
    assert verify(*arguments, backend, env=environment) == verify(*arguments, "openssl")
    backends = json.loads(summary(road, backend, environment).stdout)["backends"]
    assert list(backends) == [backend]
    assert backends[backend]["jobs"] >= 405


def test_the_daemon_serves_from_a_device(rig, road, device):
    backend, environment = device
    address = free_udp_address()
    daemon = Daemon(
        rig,
        ["--udp", address, "--trust", road / "trust", "--clock", "message", "--backend", backend, *PATIENT],
        environment,
    )
    run(V2XAUTH, "replay", road / "traffic.pcap", "--udp", address, "--rate", 1000)
    assert nonzero(daemon.settled(400)) == ROAD_OUTCOMES


def test_gpu_check_runs_every_kernel(device):
    backend, environment = device
    report = run(GPU_CHECK, backend, "--quick", env=environment).stdout
    for word in (
        "prepare_scalars",
        "verify_known",
        "verify_first_seen",
        "build_tables",
        "dkema_reduce",
        "PASSED",
    ):
        assert word in report


def test_gpu_check_fails_a_device_that_starts_to_lie(stand_in_cuda):
    faulty = {
        **stand_in_cuda,
        "V2XAUTH_STAND_IN_FAULT": "accepts-known",
        "V2XAUTH_STAND_IN_FAULT_AT": AFTER_ECDSA_SELF_TEST,
    }
    result = run(GPU_CHECK, "--quick", env=faulty, check=False)
    assert result.returncode == 1
    assert "wrongly called valid" in result.stderr


@pytest.mark.parametrize(("fault", "reason"), [("no-device", "finds no GPU"), ("accepts-all", "self-test")])
def test_a_named_device_must_work_but_auto_goes_on_without_it(road, stand_in_cuda, fault, reason):
    environment = {**stand_in_cuda, "V2XAUTH_STAND_IN_FAULT": fault}
    named = summary(road, "cuda", environment)
    assert (named.returncode, named.stdout) == (2, "")
    assert reason in named.stderr
    automatic = summary(road, "auto", environment)
    assert nonzero(json.loads(automatic.stdout)) == ROAD_OUTCOMES
    assert "cuda" not in json.loads(automatic.stdout)["backends"]
    assert (reason in automatic.stderr) == (fault != "no-device")


def test_auto_takes_a_working_device_beside_the_cpu(road, stand_in_cuda):
    stats = json.loads(summary(road, "auto", stand_in_cuda).stdout)
    assert (nonzero(stats), list(stats["backends"])) == (ROAD_OUTCOMES, ["cpu", "cuda"])


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("crashes", "ILLEGAL_ADDRESS"), ("accepts-all", "known to be bad"), ("refuses-all", "known to be good")],
)
def test_the_cpu_takes_over_from_a_device_that_goes_wrong(road, stand_in_cuda, fault, reason):
    faulty = {**stand_in_cuda, "V2XAUTH_STAND_IN_FAULT": fault, "V2XAUTH_STAND_IN_FAULT_AT": AFTER_SELF_TEST}
    result = summary(road, "cuda", faulty)
    stats = json.loads(result.stdout)
    assert nonzero(stats) == ROAD_OUTCOMES
    assert reason in stats["backends"]["cuda"]["failure"]
    assert stats["backends"]["cpu"]["jobs"] > 0
    assert "set aside" in result.stderr


def test_all_the_devices_of_a_driver_work(rig, stand_in_cuda):
    road = generate(rig.directory / "road", vehicles=5, count=4000)
    stats = json.loads(summary(road, "cuda", {**stand_in_cuda, "V2XAUTH_STAND_IN_DEVICES": "2"}).stdout)
    assert nonzero(stats) == {"verified": 4000}
    assert [name for name, backend in stats["backends"].items() if backend["jobs"] > 0] == ["cuda", "cuda1"]


def test_a_gpu_that_cannot_be_used_does_not_hide_the_next(road, stand_in_cuda):
    result = summary(
        road,
        "auto",
        {**stand_in_cuda, "V2XAUTH_STAND_IN_DEVICES": "2", "V2XAUTH_STAND_IN_FAULT": "first-is-old"},
    )
    assert list(json.loads(result.stdout)["backends"]) == ["cpu", "cuda1"]
    assert "NO_BINARY_FOR_GPU" in result.stderr


def test_the_operator_can_cap_the_share_of_the_cpu(rig, stand_in_cuda):
    road = generate(rig.directory / "road", vehicles=5, count=4000)
    (road / "capped.toml").write_text("verify.cpu_share = 0.25\ntrust.directory = 'trust'")
    arguments = ["verify", road / "traffic.pcap", "--config", road / "capped.toml", "--summary"]
    backends = json.loads(run(V2XAUTH, *arguments, env=stand_in_cuda).stdout)["backends"]
    assert 0 < backends["cpu"]["jobs"] < 1000 + 256
    assert backends["cpu"]["jobs"] + backends["cuda"]["jobs"] >= 4000


def test_the_cpu_does_the_curves_that_a_named_device_has_no_kernels_for(rig, stand_in_cuda):
    road = generate(rig.directory / "road", vehicles=2, count=20, curve="P-384")
    stats = json.loads(summary(road, "cuda", stand_in_cuda).stdout)
    assert (nonzero(stats), stats["backends"]["cuda"]["jobs"]) == ({"verified": 20}, 0)


def test_opencl_without_a_driver_is_named(road, tmp_path):
    result = summary(road, "opencl", {**os.environ, "OCL_ICD_VENDORS": str(tmp_path)})
    assert result.returncode == 2
    assert "opencl back end: no driver offers a device" in result.stderr


def test_bench_reports_each_row_beside_openssl_and_where_a_device_starts_to_pay():
    report = json.loads(run(V2XAUTH, "bench", "--json", "--rounds", 1, "--backend", "opencl").stdout)
    assert {"known_key", "known_key_small_pages", "first_seen_key", "device_known_key"} <= set(
        report["results"]
    )
    for row in report["results"].values():
        assert row["speedup"] == pytest.approx(row["openssl_seconds_each"] / row["seconds_each"])
    assert set(report["device_pays_from"]) == {"known_key", "first_seen_key"}

    rows = report["signatures"]
    assert {"rapid_four_positions", "rapid_envelope", "rapid_free_form", "rapid_sustained"} <= set(rows)
    totals = {name: row["sign_seconds"] + row["verify_seconds"] for name, row in rows.items()}
    for name, row in rows.items():
        assert row["speedup_over_rsa_2048"] == pytest.approx(totals["openssl_rsa_2048"] / totals[name])
        assert row["speedup_over_ecdsa"] == pytest.approx(totals["openssl_ecdsa"] / totals[name])
    assert (list(report["hmac"]), list(report["dkema"])[::5]) == (["200"], ["64", str(64 << 20)])

    assert {"rsa2048", "rsa2048_device"} <= set(report["rsa"])
    assert {"sha1_p256", "sha256_rsa2048", "sha512_p256", "sha1_p256_device"} <= set(report["cga_search"])
    for row in (*report["rsa"].values(), *report["cga_search"].values()):
        assert row["speedup"] == pytest.approx(row["openssl_seconds_each"] / row["seconds_each"])
