"""Metrics as Prometheus sees them, the terminal view, and the report page."""

import fcntl
import json
import os
import pty
import re
import select
import socket
import struct
import subprocess
import termios
import time
from html.parser import HTMLParser
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from conftest import PATIENT, free_tcp_address, free_udp_address, refusal, server_program
from daemon_tools import Station, UdpDaemon
from rig import ROOT, V2XAUTH, V2XAUTHD, generate, run, wait_until
from trust_tools import make_chain, message

RULES = ROOT / "config/prometheus/alerts.yml"
DASHBOARD = ROOT / "config/grafana/dashboard.json"


def fetch(address, path="/metrics", **options):
    with build_opener(ProxyHandler({})).open(f"http://{address}{path}", timeout=60, **options) as response:
        return response.read().decode()


def samples(text):
    lines = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {name.removeprefix("v2xauth_"): float(value) for name, value in lines}


@pytest.fixture
def busy(rig, road):
    """A daemon that has verified 180 of 200 messages."""
    address = free_tcp_address()
    forward = f"[[forward]]\naddress = '{free_udp_address()}'"
    daemon = UdpDaemon(rig, road, "--metrics", address, *PATIENT, config=forward)
    daemon.metrics = address
    daemon.replay("--live", road, "--count", 200, "--forged", 0.1)
    return daemon


def test_the_metrics_agree_with_the_traffic_and_promtool_accepts_them(busy):
    text = fetch(busy.metrics)
    run(server_program("promtool"), "check", "metrics", input=text)
    source = f'source="udp:{busy.address}"'
    expected = {
        "verification_ratio": 0.9,
        "recent_verification_ratio": 0.9,
        "in_time_ratio": 1,
        f'frames_total{{{source},outcome="verified"}}': 180,
        f'frames_total{{{source},outcome="revoked"}}': 0,
        'scheme_frames_total{scheme="etsi",outcome="bad_signature"}': 20,
        'psid_frames_total{psid="36",outcome="verified"}': 180,
        "latency_seconds_count": 180,
        'backend_up{backend="cpu"}': 1,
        'backend_share_ratio{backend="cpu"}': 1,
        f"source_up{{{source}}}": 1,
        "queue_frames": 0,
        "client_drops_total": 0,
        "trust_anchors": 1,
    }
    found = samples(text)
    assert {name: found[name] for name in expected} == expected
    assert found['batch_jobs_sum{backend="cpu"}'] == found['backend_jobs_total{backend="cpu"}'] >= 200
    assert (
        found["start_time_seconds"] < found[f"source_last_heard_timestamp_seconds{{{source}}}"] < time.time()
    )
    assert all(value > time.time() for name, value in found.items() if name.startswith("trust_expiry"))


def test_the_rules_and_the_dashboard_name_only_metrics_that_exist():
    run(server_program("promtool"), "test", "rules", ROOT / "tests/service/alerts_test.yml")
    tested = (ROOT / "tests/service/alerts_test.yml").read_text()
    assert all(name in tested for name in re.findall(r"alert: (\w+)", RULES.read_text()))
    named = set(re.findall(r"(?<!:)v2xauth_(\w+)", RULES.read_text() + DASHBOARD.read_text()))
    assert len(named) > 20
    # That page is generated from a running daemon.
    existing = re.findall(r"(?m)^- `(\w+)", (ROOT / "docs/reference/metrics.md").read_text())
    assert {
        name.removesuffix("_bucket").removesuffix("_sum").removesuffix("_count") for name in named
    } <= set(existing)


def test_prometheus_scrapes_the_ratio_and_answers_every_panel(rig, road, busy):
    address = free_tcp_address()
    settings = {
        "global": {"scrape_interval": "1s"},
        "rule_files": [str(RULES)],
        "scrape_configs": [{"job_name": "v2xauth", "static_configs": [{"targets": [busy.metrics]}]}],
    }
    (rig.directory / "prometheus.yml").write_text(json.dumps(settings))
    rig.start(
        server_program("prometheus"),
        f"--config.file={rig.directory}/prometheus.yml",
        f"--storage.tsdb.path={rig.directory}/data",
        f"--web.listen-address={address}",
    )

    def query(expression):
        try:
            answer = json.loads(fetch(address, "/api/v1/query?" + urlencode({"query": expression})))
        except URLError:
            return []
        return [float(series["value"][1]) for series in answer["data"]["result"]]

    wait_until(lambda: query("v2xauth_verification_ratio") == [0.9], "a scrape")
    busy.replay("--live", road, "--count", 10)
    for panel in json.loads(DASHBOARD.read_text())["panels"]:
        for target in panel.get("targets", []):
            expression = target["expr"].replace("$instance", ".*").replace("$__rate_interval", "5m")
            # No unit is in trouble here, so that panel's series are all 0.
            expression = expression.replace("$unit", ".*").replace("== 1", "== 0")
            wait_until(lambda expression=expression: query(expression), expression)


def test_senders_cannot_make_series_without_end(rig, tmp_path):
    make_chain(tmp_path)
    address = free_tcp_address()
    station = Station(rig, tmp_path, "--metrics", address)
    good = message(tmp_path, psid=37)
    at = good.rindex(bytes.fromhex("0125"), 0, 7 + good[6] + 4)
    for psid in range(300, 500):
        station.judge(good[:at] + b"\x02" + psid.to_bytes(2, "big") + good[at + 2 :])
    assert station.judge(good) == "verified"
    psids = set(re.findall(r'psid="(\w+)"', fetch(address)))
    assert {"37", "other"} <= psids and len(psids) < 100


def test_a_senders_clock_shows_as_skew(rig, tmp_path):
    behind = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 3600))
    daemon = UdpDaemon(rig, generate(tmp_path, count=50, start=behind), *PATIENT)

    def skew():
        return daemon.stats()["inputs"][f"udp:{daemon.address}"]["clock_skew_seconds"]

    assert skew() is None
    daemon.replay(tmp_path / "traffic.pcap")
    assert skew() == pytest.approx(-3600, abs=120)


def test_the_server_serves_only_metrics_and_a_silent_client_holds_up_nothing(rig, busy):
    host, port = busy.metrics.split(":")
    rig.enter_context(socket.create_connection((host, int(port)))).sendall(b"GET /met")
    for status, request in [(404, {"path": "/"}), (405, {"data": b"x"})]:
        with pytest.raises(HTTPError) as error:
            fetch(busy.metrics, **request)
        assert error.value.code == status
    assert samples(fetch(busy.metrics))["verification_ratio"] == 0.9
    second = [V2XAUTHD, "--udp", free_udp_address(), "--socket", rig.directory / "second"]
    assert f"cannot serve metrics on {busy.metrics}" in refusal(*second, "--metrics", busy.metrics)


def test_by_default_metrics_are_on_loopback_and_a_second_daemon_does_without(network):
    logs = []
    for number in range(2):
        output = network.new_file("daemon")
        flags = ["--udp", f"127.0.0.1:{9000 + number}", "--socket", network.directory / str(number)]
        network.start(V2XAUTHD, *flags, output=output)
        log = output.with_name(output.name + ".log")
        wait_until(lambda log=log: "ready on" in log.read_text(), "the daemon")
        logs.append(log.read_text())
    assert [line.split()[3] for line in network.run("ss", "-Hltn").stdout.splitlines()] == ["127.0.0.1:21609"]
    assert ["going on without them" in log for log in logs] == [False, True]


def test_stats_has_the_last_second_the_last_minute_and_the_total(busy):
    wait_until(lambda: busy.stats()["last_second"]["seconds"] > 0, "a second to pass")
    time.sleep(2)
    wait_until(lambda: busy.stats()["last_second"]["received"] == 0, "a quiet second")
    stats = busy.stats()
    assert [part["verification_ratio"] for part in (stats["last_second"], stats["last_minute"], stats)] == [
        None,
        0.9,
        0.9,
    ]
    text = run(V2XAUTH, "stats", "--socket", busy.socket).stdout
    assert re.search(r"verification ratio +- +90.00% +90.00%", text)
    view = run(V2XAUTH, "top", "--socket", busy.socket, env={"LANG": "C"}).stdout
    assert re.search(r"verified/s +\|.*#.*\| \d+\n", view) and re.search(r"lost/s +\| +\| 0\n", view)
    assert view.isascii() and "\x1b" not in view


def test_top_follows_a_daemon_that_ends_and_gives_the_terminal_back(rig, busy):
    keyboard, terminal = pty.openpty()
    rig.callback(os.close, keyboard)
    rig.callback(os.close, terminal)
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 100, 0, 0))
    before = termios.tcgetattr(terminal)
    command = [V2XAUTH, "top", "--socket", busy.socket]
    top = rig.enter_context(subprocess.Popen(command, stdin=terminal, stdout=terminal, env={"TERM": "xterm"}))
    rig.callback(top.kill)
    screen = bytearray()

    def shows(text):
        if select.select([keyboard], [], [], 0)[0]:
            screen.extend(os.read(keyboard, 1 << 16))
        return text in screen

    wait_until(lambda: shows(b"90.00%"), "the ratio")
    assert termios.tcgetattr(terminal) != before
    busy.process.terminate()
    wait_until(lambda: shows(b"Trying again"), "the notice")
    os.write(keyboard, b"q")
    wait_until(lambda: shows(b"\x1b[?1049l"), "the old screen")
    assert top.wait(60) == 0
    assert termios.tcgetattr(terminal) == before


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_keeps_names_as_text(road, tmp_path):
    capture = tmp_path / "<script>&amp;.pcap"
    capture.write_bytes((road / "traffic.pcap").read_bytes())
    command = [V2XAUTH, "verify", capture, "--report", tmp_path / "report.html"]
    result = run(*command, "--trust", road / "trust", "--json", check=False)
    page = Page(tmp_path / "report.html")
    assert "svg" in page.tags and "script" not in page.tags and not page.attributes & {"src", "href"}
    for words in (capture.name, "95.00%", "380 verified", "20 bad_signature", "Clock offsets"):
        assert words in page.text
    assert all(json.loads(line)["signer"] in page.text for line in result.stdout.splitlines())


def test_the_report_is_written_through_a_link(road, tmp_path):
    (tmp_path / "link").symlink_to("/dev/stdout")
    result = run(V2XAUTH, "verify", road / "traffic.pcap", "--report", tmp_path / "link", check=False)
    assert "<svg" in result.stdout and (tmp_path / "link").is_symlink()


def test_the_report_names_a_missing_issuer_and_never_replaces_its_input(tmp_path):
    ids = make_chain(tmp_path)
    (tmp_path / "trust/aa.oer").unlink()
    packets = tmp_path / "packets.hex"
    packets.write_text(text := message(tmp_path).hex())
    command = [V2XAUTH, "verify", packets, "--trust", tmp_path / "trust", "--report"]
    run(*command, tmp_path / "report.html", check=False)
    assert ids["aa"] in Page(tmp_path / "report.html").text.split("Missing issuers")[1]
    assert "packets.hex" in refusal(*command, packets)
    assert packets.read_text() == text
    assert "absent" in refusal(*command, tmp_path / "absent/report.html")
