"""The Python package under wrong arguments, threads, forks and signals."""

import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest

from library_tools import WITH_PACKAGE, import_package, make_car, not_sanitized
from pcap import read_pcap
from rig import generate, pki, run, wait_until

pytestmark = not_sanitized
v2xauth = import_package()


def python(script, *arguments):
    return run(sys.executable, "-c", script, *arguments, env=WITH_PACKAGE)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"trust": "/nowhere"}, "/nowhere"),
        ({"trust": ""}, "is empty"),
        ({"trust": ["root.oer"]}, "must be bytes"),
        ({"country": "Atlantis"}, "Atlantis"),
        ({"position": (91, 0)}, "not a latitude"),
        ({"position": (float("nan"), 0)}, "not a latitude"),
        ({"clock": "yesterday"}, "is not a clock"),
        ({"clock": datetime(2024, 1, 1)}, "no time zone"),
        ({"clock_offset": 1e9}, "the clock offset"),
        ({"freshness": {32: (-1, 1)}}, "max_age"),
        ({"threads": 1000}, "threads must be from 0 to 256"),
        ({"threads": -1}, "negative"),
        ({"keys": {"/nowhere.key": [32]}}, "/nowhere.key"),
        ({"keys": {"a.key": []}}, "which PSIDs"),
        ({"keys": {"a.key": [2**32 + 32]}}, "not a PSID"),
        ({"update_psids": {"a.key": 32}}, "not among the keys"),
        ({"content": {36: "none"}}, "give ssp, type or off"),
        ({"memory": {"queue": 1}}, "not a memory setting"),
        ({"memory": {"certificates": 1}}, "from 64"),
    ],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises((v2xauth.Error, ValueError, TypeError), match=words):
        v2xauth.Verifier(**options)


def test_a_refused_call_says_why_and_changes_nothing(road, tmp_path):
    verifier = v2xauth.Verifier(road / "trust")
    (captured, frame), *_ = read_pcap(road / "traffic.pcap")
    time = captured / 1e6
    (tmp_path / "binary").write_bytes(bytes(100))
    (tmp_path / "hex").write_text("0380")
    for call, kind, words in [
        (lambda: verifier.verify(frame.hex()), TypeError, "fromhex"),
        (lambda: verifier.verify(5), TypeError, "not int"),
        (lambda: verifier.verify_many(frame), TypeError, "call verify"),
        (lambda: verifier.verify_many([frame, None], time=time), TypeError, "not NoneType"),
        (lambda: verifier.verify(frame, framing="wifi"), ValueError, "radiotap"),
        (lambda: verifier.verify(frame, time=captured), ValueError, "in seconds"),
        (lambda: verifier.verify(frame, time=float("nan")), ValueError, "in seconds"),
        (lambda: verifier.verify(frame, time="now"), TypeError, "not str"),
        (lambda: verifier.verify_many([frame], times=[time, time]), ValueError, "2 times"),
        (lambda: verifier.verify_many([frame], time=time, times=[time]), ValueError, "either"),
        (lambda: verifier.iter_file(tmp_path / "absent"), v2xauth.Error, "absent"),
        (lambda: verifier.verify_file(tmp_path), v2xauth.Error, "directory"),
        (lambda: verifier.verify_file(tmp_path / "binary"), v2xauth.Error, "not a capture, text or a packet"),
        (
            lambda: v2xauth.Verifier(clock="capture").verify_file(tmp_path / "hex"),
            v2xauth.Error,
            "no capture",
        ),
    ]:
        with pytest.raises(kind, match=words):
            call()
    assert verifier.verify_many([]) == []
    assert not any(verifier.verify_many([b"", frame[:40], frame + bytes(10**6)], time=time))
    assert verifier.verify(frame, time=time).outcome == "verified"


def test_a_signer_says_what_is_wrong(tmp_path):
    car = make_car(tmp_path)
    with pytest.raises(v2xauth.Error, match="needs its certificate"):
        v2xauth.Signer(car / "car.key")
    with pytest.raises(v2xauth.Error, match="a key in a token is for the daemon"):
        v2xauth.Signer("pkcs11:token=unit;object=key", car / "car.oer")
    with pytest.raises(v2xauth.Error, match="not the key of"):
        v2xauth.Signer(car / "car.key", car / "aa.oer")
    signer = v2xauth.Signer(car / "car.key", car / "car.oer")
    with pytest.raises(v2xauth.Error, match="65535 m at most"):
        signer.sign(b"", psid=32, radius=70_000)
    for payload, psid in ((b"", 99), (bytes(10000), 32)):
        with pytest.raises(v2xauth.Error, match="PSID 99|bytes"):
            signer.sign(payload, psid=psid)


def test_useless_trust_is_a_warning():
    with pytest.warns(v2xauth.TrustWarning) as caught:
        verifier = v2xauth.Verifier({"junk.oer": b"junk"})
    assert [str(warning.message) for warning in caught] == verifier.warnings
    assert "junk.oer" in verifier.warnings[0] and "no self-signed" in verifier.warnings[-1]
    assert caught[0].filename == __file__


def test_threads_that_share_a_verifier_verify_each_frame_once(road):
    verifier = v2xauth.Verifier(road / "trust")
    captured = read_pcap(road / "traffic.pcap")

    def work(number):
        if number == 0:
            return verifier.verify_file(road / "traffic.pcap")
        records = []
        for time, frame in captured:
            records.append(verifier.verify(frame, time=time / 1e6))
            if len(records) % 100 == 0:
                verifier.set_trust(road / "trust")
        return records

    with ThreadPoolExecutor(4) as pool:
        records = [record for part in pool.map(work, range(4)) for record in part]
    counts = Counter(record.outcome for record in records)
    assert (counts["verified"], counts["duplicate"] + counts["bad_signature"]) == (380, 1220)


@pytest.mark.parametrize("method", ["verify_many", "verify_file"])
def test_the_gil_is_released(method, road):
    """With so long a switch interval, the other thread runs only if the call gives the GIL up."""
    verifier = v2xauth.Verifier(road / "trust", clock="message")
    frames = [frame for _, frame in read_pcap(road / "traffic.pcap")]
    argument = frames if method == "verify_many" else road / "traffic.pcap"
    go, has_run = threading.Event(), []
    other = threading.Thread(target=lambda: has_run.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(1000):
            getattr(verifier, method)(argument)
            if has_run:
                break
        assert has_run
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_no_thread_starts_and_nothing_is_logged_unless_asked(site, tmp_path):
    road = generate(
        tmp_path / "road", scheme="ieee", vehicles=3, count=30, revoked=1, made_up_revocations=5000
    )
    car = make_car(tmp_path)
    pki(tmp_path, "rapid --out rapid")
    script = """if True:
        import os, sys, v2xauth
        site, road, car = sys.argv[1:]
        def report(*facts): print(len(os.listdir("/proc/self/task")), *facts)
        keys = ["rapid/test-keys/rapid.pub", "hashchain/test-keys/hashchain.key", "dkema/test-keys/dkema.key"]
        keys = {f"{site}/{key}": [32, 36] for key in keys}
        verifier = v2xauth.Verifier(f"{site}/trust", keys=keys, country="US", clock="message")
        report(len({record.scheme for record in verifier.verify_file(f"{site}/traffic.pcap") if record}))
        verifier.set_trust(f"{road}/trust")
        report(*sorted({record.outcome for record in verifier.verify_file(f"{road}/traffic.pcap")}))
        signer = v2xauth.Signer(f"{car}/car.key", f"{car}/car.oer")
        signer.sign(b"", psid=32, content="off")
        report()
        verifier = v2xauth.Verifier(threads=2)
        report()
        signer = v2xauth.Signer(f"{car}/rapid.key")
        report()
    """
    result = python(script, site, road, car)
    assert result.stdout.splitlines() == ["1 6", "1 revoked verified", "1", "3", "4"]
    assert result.stderr == ""


def test_a_forked_process_must_make_its_own_verifier():
    script = """if True:
        import os, v2xauth
        verifier = v2xauth.Verifier(threads=1)
        if os.fork():
            raise SystemExit(os.wait()[1])
        try:
            verifier.verify(b"")
        except v2xauth.Error as error:
            print(error)
        verifier = v2xauth.Verifier()
        print(verifier.verify(b"").outcome)
    """
    assert python(script).stdout.splitlines() == [
        "a forked process must make a verifier of its own",
        "malformed",
    ]


def test_python_can_end_while_a_daemon_thread_verifies(road):
    script = """if True:
        import sys, threading, v2xauth
        verifier, has_started = v2xauth.Verifier(), threading.Event()
        def work():
            while True:
                verifier.verify_file(sys.argv[1])
                has_started.set()
        threading.Thread(target=work, daemon=True).start()
        has_started.wait()
    """
    assert python(script, road / "traffic.pcap").stderr == ""


def test_ctrl_c_ends_the_wait_for_a_pipe(road):
    script = "import v2xauth; verifier = v2xauth.Verifier(); print(flush=True); verifier.verify_file('-')"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "-c", "import signal; signal.signal(2, signal.default_int_handler); " + script],
        env=WITH_PACKAGE,
        **pipes,
    ) as process:
        os.write(process.stdin.fileno(), (road / "traffic.pcap").read_bytes()[:1000])
        process.stdout.readline()
        wait_until(lambda: ") S " in Path(f"/proc/{process.pid}/stat").read_text(), "the reader to sleep")
        process.send_signal(signal.SIGINT)
        process.wait(60)
        assert process.stderr.read().splitlines()[-1] == b"KeyboardInterrupt"
