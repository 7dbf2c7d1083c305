"""The Python package gives the records of `v2xauth verify --json`, and is safe by default."""

import gzip
import pickle
import time
from datetime import datetime, timedelta, timezone

import pytest

from file_forms import Lab
from library_tools import by_the_command, corpus_cases, import_package, make_car, not_sanitized
from pcap import read_pcap, write_pcap
from rig import generate, pki
from wrappings import CAPTURED

pytestmark = [not_sanitized, pytest.mark.filterwarnings("ignore::UserWarning")]
v2xauth = import_package()
PRIVATE = 16514


def as_json(records):
    return [record.as_dict() for record in records]


def outcomes(records):
    return [record.outcome for record in records]


@pytest.fixture
def car(tmp_path):
    return make_car(tmp_path)


def sign(home, payload=b"hello", name="car", **options):
    signer = v2xauth.Signer(home / f"{name}.key", home / f"{name}.oer")
    return signer.sign(payload, **{"psid": PRIVATE, **options})


@pytest.mark.parametrize("threads", [0, 2])
def test_the_corpus(corpus, threads):
    for file, trust in corpus_cases(corpus):
        verifier = v2xauth.Verifier(trust, country="US", signed_bytes=True, threads=threads)
        expected = by_the_command(file, trust, "--country", "US", "--signed-bytes")
        assert as_json(verifier.verify_file(file)) == expected != [], file


@pytest.mark.parametrize(
    ("scheme", "key"),
    [
        ("etsi", None),
        ("ieee", None),
        ("send", None),
        ("rapid", "rapid.pub"),
        ("hashchain", "hashchain.key"),
        ("dkema", "dkema.key"),
    ],
)
def test_generated_traffic(scheme, key, tmp_path):
    # More than one batch, where that is quick to make.
    count = 100 if scheme in ("send", "rapid") else 2500
    road = generate(tmp_path, scheme=scheme, vehicles=5, count=count, forged=0.1)
    keys = {road / "test-keys" / key: [32]} if key else {}
    flags = ["--country", "US", *(f"--key={file}:32" for file in keys)]
    expected = by_the_command(road / "traffic.pcap", road / "trust", *flags)
    assert {"verified", "bad_signature"} <= {record["outcome"] for record in expected}

    def verifier():
        return v2xauth.Verifier(road / "trust", keys=keys, country=840)

    assert as_json(verifier().verify_file(road / "traffic.pcap")) == expected
    assert as_json(verifier().iter_file(road / "traffic.pcap")) == expected
    for record in expected:
        del record["origin"]
    captured = read_pcap(road / "traffic.pcap")
    frames, times = [frame for _, frame in captured], [time / 1e6 for time, _ in captured]
    assert as_json(verifier().verify_many(frames, times=times)) == expected
    assert as_json(verifier().verify_many(iter(frames), times=times, framing="ethernet")) == expected
    single = verifier()
    one_by_one = [single.verify(frame, time=time) for frame, time in zip(frames, times, strict=True)]
    assert outcomes(one_by_one) == [record["outcome"] for record in expected]


def test_odd_files_read_as_in_the_command(road, tmp_path):
    capture = (road / "traffic.pcap").read_bytes()
    frames = read_pcap(road / "traffic.pcap")[:20]
    (tmp_path / "zipped").write_bytes(gzip.compress(capture))
    (tmp_path / 'hex "é"').write_text(f"# note\n{frames[0][1][18:].hex(' ')}\nnot hex\n", encoding="utf-16")
    write_pcap(tmp_path / "other link", frames, link_type=147)
    write_pcap(tmp_path / "at time zero", [(0, frame) for _, frame in frames], order=">")
    for file in tmp_path.iterdir():
        records = v2xauth.Verifier(road / "trust").verify_file(file)
        assert as_json(records) == by_the_command(file, road / "trust") != [], file

    (tmp_path / "cut").write_bytes(capture[:-10])
    with pytest.raises(v2xauth.BrokenFileError, match="cut off after frame 399") as caught:
        v2xauth.Verifier(road / "trust").verify_file(tmp_path / "cut")
    assert as_json(caught.value.records) == by_the_command(tmp_path / "cut", road / "trust")


def test_each_packet_of_a_datagram_in_a_file_has_a_record(tmp_path):
    lab = Lab(tmp_path)
    datagrams = [CAPTURED[1](content) for content in (b"".join(lab.packets[:2]), lab.packets[2])]
    # The second pair lies beyond the first batch.
    capture = lab.capture([*datagrams, *[bytes(60)] * 2500, *datagrams])
    verifier = v2xauth.Verifier(tmp_path / "trust")
    records = verifier.verify_file(capture)
    assert as_json(records) == by_the_command(capture, tmp_path / "trust")
    assert [record.frame for record in records if record.outcome != "ignored"] == [1, 1, 2, 2503, 2503, 2504]
    assert outcomes(verifier.verify_many(datagrams)) == ["duplicate", "bad_signature"]


def test_a_frame_is_never_judged_by_its_own_time_unless_that_is_asked_for(car):
    then = datetime.now(timezone.utc) + timedelta(hours=1)
    packet, other = sign(car, time=then), sign(car, b"other", time=then)
    verifier = v2xauth.Verifier(car / "trust")
    assert verifier.verify(packet).outcome == "future"
    assert verifier.verify(packet, time=then + timedelta(hours=1)).outcome == "stale"

    (car / "other.hex").write_text(other.hex())
    [record] = verifier.verify_file(car / "other.hex")
    assert (record.outcome, record.clock) == ("verified", "message")
    # The file's clock does not stay behind, but what was verified in it does.
    assert verifier.verify(packet).outcome == "future"
    assert verifier.verify(other, time=then).outcome == "duplicate"
    record = verifier.verify(packet, time=then)
    assert (record.outcome, record.clock, record.payload) == ("verified", None, b"hello".hex())

    for clock, label in (("message", "message"), (then, f"{then:%Y-%m-%dT%H:%M:%S.%fZ}")):
        record = v2xauth.Verifier(car / "trust", clock=clock).verify(packet)
        assert (record.outcome, record.clock) == ("verified", label)
    assert v2xauth.Verifier(car / "trust", clock="now").verify(packet, time=then).outcome == "future"
    now = then - timedelta(hours=1)
    assert v2xauth.Verifier(car / "trust", clock_offset=3600).verify(packet, time=now)
    assert v2xauth.Verifier(car / "trust", freshness={PRIVATE: (1, 3601)}).verify(packet, time=now)


def test_new_trust_applies_at_once_and_keeps_the_memory_of_duplicates(car):
    now = time.time()
    first, second, third = (sign(car, bytes([n]), time=now) for n in range(3))
    files = {file.name: file.read_bytes() for file in (car / "trust").iterdir()}
    verifier = v2xauth.Verifier()
    assert verifier.verify(first, time=now).outcome == "unknown_issuer"
    verifier.set_trust(files)
    assert verifier.verify(first, time=now).outcome == "verified"
    verifier.set_trust([])
    assert verifier.verify(second, time=now).outcome == "unknown_issuer"
    verifier.set_trust(car / "trust")
    assert verifier.verify(first, time=now).outcome == "duplicate"

    pki(car, "crl --out list --signer root --format ieee --revoke car.oer")
    revocations = (car / "list").read_bytes()
    with pytest.raises(v2xauth.Error, match=r"gone\.crl"):
        verifier.set_trust({**files, "gone.crl": revocations[:-5]})
    assert verifier.verify(second, time=now).outcome == "verified"
    verifier.set_trust([*files.values(), revocations])
    assert verifier.verify(third, time=now).outcome == "revoked"


def test_the_site_and_the_content_check(tmp_path):
    now = time.time()
    car = make_car(tmp_path, "--circle 48.75,11.43,900")

    def outcome(packet, **options):
        return v2xauth.Verifier(car / "trust", **options).verify(packet, time=now).outcome

    packet = sign(car, time=now)
    assert outcome(packet, position=(48.75, 11.43)) == "verified"
    assert outcome(packet, position=(50, 11.43)) == outcome(packet) == "outside_region"
    assert outcome(sign(car, time=now, position=(48.75, 11.43))) == "verified"
    no_bsm = sign(car, time=now, psid=32, content="off")
    assert outcome(no_bsm) == "not_permitted"
    assert outcome(no_bsm, position=(48.75, 11.43), content={32: "off"}) == "verified"


def test_each_framing_is_guessed_or_named(road):
    (captured, frame), *_ = read_pcap(road / "traffic.pcap")

    def record(content, **options):
        return v2xauth.Verifier(road / "trust").verify(content, time=captured / 1e6, **options)

    for framing, content in (("ethernet", frame), ("geonetworking", frame[14:]), ("bare", frame[18:])):
        assert record(bytearray(content)) and record(memoryview(content), framing=framing)
        assert not record(content, framing="wsmp")


@pytest.mark.parametrize(
    ("scheme", "public"), [("rapid", "key.pub"), ("hashchain", "key.key"), ("dkema", "key.key")]
)
def test_the_keyed_schemes_sign(scheme, public, tmp_path):
    if scheme == "hashchain":
        pki(tmp_path, "hashchain --out fleet --members 4")
        pki(tmp_path, "member --out key --authority fleet --number 1")
    else:
        pki(tmp_path, f"{scheme} --out key")
    now = time.time()
    packet = v2xauth.Signer(tmp_path / "key.key").sign(b"", psid=PRIVATE, time=now)
    record = v2xauth.Verifier(keys={tmp_path / public: [PRIVATE]}).verify(packet, time=now)
    assert (record.outcome, record.scheme, record.payload) == ("verified", scheme, "")
    assert (
        v2xauth.Verifier(keys={tmp_path / public: [32]}).verify(packet, time=now).outcome == "not_permitted"
    )


def test_a_group_takes_updates_only_if_told_to(car):
    pki(car, "hashchain --out fleet --members 4")
    pki(car, "member --out member --authority fleet --number 1")
    pki(car, "rekey --out next --authority fleet")
    now, key = time.time(), car / "member.key"
    update = sign(car, bytes.fromhex((car / "next.updates").read_text().splitlines()[-1]), time=now)

    def detail(**options):
        return v2xauth.Verifier(car / "trust", keys={key: [32]}, **options).verify(update, time=now).detail

    assert detail(update_psids={key: PRIVATE}) == "this key update is applied"
    assert "is not applied" in detail()


def test_send_can_be_switched_off(tmp_path):
    road = generate(tmp_path, scheme="send", vehicles=2, count=10)
    assert set(outcomes(v2xauth.Verifier(send=False).verify_file(road / "traffic.pcap"))) == {"ignored"}


def test_a_record_is_true_only_if_verified_and_can_be_pickled(road):
    records = v2xauth.Verifier(road / "trust").verify_file(road / "traffic.pcap")
    assert sum(map(bool, records)) == outcomes(records).count("verified") == 380
    assert pickle.loads(pickle.dumps(records)) == records
    assert {len(record) for record in records} == {len(v2xauth.Record._fields)}
    assert "None" not in repr(records[0])
