"""Finds the security checks in the source, and gives each a switch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Here, every `if` that leads to a refusal is one, and so is each of its conditions that refuses by itself.
SEARCHED = """
    daemon/link/services/message_type.cpp daemon/link/services/uper.hpp daemon/pipeline/last_checks.cpp
    daemon/scheme/freshness.cpp daemon/scheme/scheme.hpp daemon/schemes/dot2/content/*pp
    daemon/schemes/dot2/message.cpp daemon/schemes/dot2/scheme.cpp
    daemon/schemes/dot2/trust/certificate_rules.cpp daemon/schemes/dot2/trust/certificate_store.cpp
    daemon/schemes/dot2/trust/chain_rules.cpp daemon/schemes/dot2/trust/message_rules.cpp
    daemon/schemes/dot2/trust/lists/offline_checker.cpp daemon/schemes/dot2/trust/permissions.cpp
    daemon/schemes/dot2/trust/revocation/revocation_scope.cpp
    daemon/schemes/dot2/trust/revocation/revocations.cpp daemon/schemes/dot2/trust/lists/trust_lists.cpp
    daemon/schemes/keyed/*/method.cpp daemon/schemes/keyed/scheme.cpp daemon/schemes/send/cga.cpp
    daemon/schemes/send/history.cpp daemon/schemes/send/ndp.cpp daemon/schemes/send/router_paths.cpp
    daemon/schemes/send/scheme.cpp daemon/schemes/send/signature.cpp
    daemon/schemes/dot2/trust/lists/directory.cpp daemon/verifier/trust.cpp
    daemon/schemes/dot2/trust/lists/electors.cpp daemon/schemes/dot2/trust/lists/managers.cpp
    daemon/schemes/dot2/sending/signer.cpp
""".split()
REFUSAL = re.compile(
    r'Outcome::(?!skipped|overload)|return (refusal|false;|")'
    r"|return (bad|not_entitled|duplicate|bad_key|note_problem)\("
    r"|refusal\w* = std::move|in\.(malformed|unsupported)|cannot_apply|flaw = |flag_invalid|throw Error"
    r"|return (against_profile|wrong_y|reason_for|(link::)?check_not_foreign)\("
    r"|[. ](claim|unknown_addition|fail)\("
)
PASSAGE = re.compile(r"\s*(return std::nullopt|continue);")

# The rest, by file. With "!" in front, the check passes when the expression is true.
LISTED = {
    "daemon/base/files.cpp": ["!(file.st_mode & (S_IROTH | S_IWOTH | S_IWGRP)) == 0"],
    "daemon/schemes/dot2/wire/signed_data.cpp": [
        "depth > limits::nesting",
        "!rest.is_on_earth()",
        "has_learning_request) in.malformed",
    ],
    "daemon/schemes/dot2/message.cpp": ["!service.is_standing() ||"],
    "daemon/link/services/services.cpp": ["!std::ranges::count(btp_ports, port) > 0"],
    "daemon/schemes/dot2/content/message_walk.hpp": ["!table_.allows(ssp_, name)"],
    "daemon/schemes/dot2/content/check.cpp": ["!permission.kind == wire::Permission::Kind::bitmap"],
    "daemon/scheme/freshness.cpp": ["window.is_binding", "!times.expiry_may_lengthen"],
    "daemon/app/state/state_directory.cpp": [
        "!version <= state_version",
        "!same_bytes(crypto::sha256(ByteView(*content).first(size)), ByteView(*content).subspan(size))",
        "flock(lock_.get(), LOCK_EX | LOCK_NB) != 0",
    ],
    "daemon/app/state/trace_file.cpp": [
        "settings_.may_have_a_past",
        "sum != words[format::sum_before]",
        "words[format::boot] != boot_",
        "words[format::windows_hash] != settings_.windows_hash",
    ],
    "daemon/schemes/dot2/trust/regions/region.cpp": [
        "!listed.covers(candidate)",
        "!Shape(region).contains(*position)",
    ],
    "daemon/trust/trust_scan.cpp": [
        "is_named_as_a_list(file.path)",
        "file.copy.has_lists() && !file.content.has_lists()",
    ],
    "daemon/trust/load.cpp": ["only_anchors != nullptr && !only_anchors->contains(hash)"],
    "daemon/schemes/dot2/trust/lists/directory.cpp": [
        "!!trust::is_fetched(file)",
        "deletes_authorities(earlier)",
        "file.exists && earlier.revocations",
        "refusal && !has_no_anchor(*refusal)",
    ],
    "tools/cli/clients/listen.cpp": ["now > deadline"],
    "daemon/crypto/ec/signatures.hpp": ["!is_scalar(r)", "!is_scalar(s)", "!x_matches)"],
    "daemon/crypto/ec/points.hpp": [
        "!less(x, C::prime.value) ||",
        "!less(y, C::prime.value)",
        "!less(x, C::prime.value))",
        "F::square(point.y) != y_squared_at(point.x)) return std::nullopt; return point",
        "F::square(point.y) != y_squared_at(point.x)) return std::nullopt; return negated_if",
        "!less(r, C::prime.value)",
        "!ec::add_in_place(r, C::order.value) == 0",
    ],
    "daemon/crypto/ec/scalar_engine.hpp": ["sum.z.is_zero()"],
    "daemon/crypto/ec/table_sums.hpp": ["degenerate[i]"],
    "daemon/crypto/ec/lanes/lane_ladder.hpp": ["sums[lane].z.is_zero()"],
    "daemon/crypto/ec/lanes/lane_spread.hpp": ["sum.z.is_zero()"],
    "daemon/crypto/cpu_keyed_verifier.cpp": [
        "!key.modulus().is_in_range(signatures[i])",
        "!same_in_constant_time(digests[i].data(), job.tag.data(), job.tag_size)",
        "!same_in_constant_time(dkema::tag_of(*job.key, job.nonce, job.data, instructions_).data(),"
        " job.tag.data(), job.tag.size())",
        "!(valid >> i & 1) != 0",
        "!(good >> i & 1) != 0",
    ],
    "daemon/crypto/rsa/signatures.cpp": ["!ring.holds(operands.signature)"],
    "daemon/schemes/keyed/rapid/checked_roots.cpp": [
        "!crypto::rsa::holds({&form_, roots[i].data(), {numbers[i].data()}},"
        " crypto::this_processor().instructions.back())"
    ],
    "daemon/schemes/send/cga.cpp": ["!byte == 0"],
    "daemon/schemes/dot2/trust/certificate_store.cpp": [
        "(*found)->epoch != shared_->epoch",
        "!same_bytes(known->fields().encoding, canonical)",
        "std::exchange(epoch_of_copies_, shared_->epoch) != shared_->epoch",
    ],
    "daemon/schemes/dot2/trust/chain_rules.cpp": [
        "link->signature_state == Certificate::SignatureState::invalid"
    ],
    "daemon/schemes/keyed/hashchain/group.cpp": ["generation < generations_.begin()->first"],
    "daemon/schemes/keyed/hashchain/key.cpp": ["!offset < terms_.period_ms", "index >= keys_.size()"],
    "daemon/schemes/keyed/key_ring.hpp": ["record.certificate == nullptr"],
    "daemon/schemes/keyed/hashchain/membership.cpp": ["entry->setting.update_psid != psid"],
    "daemon/schemes/keyed/key_text.cpp": [
        "!same_in_constant_time(hasher.digest().data(), check.data(), check.size())"
    ],
    "daemon/schemes/dot2/trust/revocation/linkage_index.cpp": [
        "period->find(linkage.value, has_the_value) != 0"
    ],
    "daemon/schemes/dot2/trust/permissions.cpp": [
        "!group.for_applications",
        "!beyond_minimum >= 0",
        "!beyond_minimum <= group.chain_length_range",
    ],
    "daemon/schemes/dot2/trust/revocation/revocations.cpp": ["!all_answered)"],
    "daemon/schemes/dot2/trust/revocation/revocation_scope.cpp": ["!link->is_known_as(scope.authority)"],
    "daemon/schemes/send/router_paths.cpp": [
        "!x509::has_signed(issuer, list)",
        "!x509::has_signed(node.certificate, list)",
    ],
    "daemon/schemes/dot2/trust/lists/trust_lists.cpp": ["!may_add) continue"],
    "daemon/schemes/dot2/trust/lists/electors.cpp": [
        "!vote.header.psid == link::psid::certificate_management",
        "!vote.header.generation_time.value_or(list.effective) < elector.fields().validity.end",
        "!std::ranges::any_of(wide_hashes(list.to_be_signed), is_signed)",
        "!checker.verify(message_job(vote, elector, *elector.key())) == crypto::Verdict::valid",
        "!voters.size() >= quorum",
        "!approved.contains(id)",
    ],
    "daemon/schemes/dot2/trust/lists/managers.cpp": [
        "!period(entry.certificate) >= period(manager->fields())"
    ],
    "tools/cli/trust/download.cpp": [
        "!is_same_server(Url(place), Url(reply.redirect))",
        "reply.body.size() + count > reply.most_bytes",
    ],
    "tools/cli/trust/updater.cpp": [
        "manager != nullptr && manager->is_superseded",
        "is_older && other.is_full()",
        "view_->is_revoked(signer)",
        "!manager != nullptr && !manager->is_superseded",
    ],
    "daemon/schemes/send/x509.cpp": [
        "!X509_verify_cert(context.get()) == 1",
        "!bits >= least_signature_security_bits",
        "!X509_CRL_verify(list.get(), key) == 1",
    ],
    "daemon/schemes/dot2/scheme.cpp": [
        "!has_valid_signatures(chain)) {",
        "!verdict == Verdict::valid",
        "forgery && !burst.check_refused",
    ],
    "daemon/schemes/keyed/rapid/method.cpp": [
        "first_uses_.find_or_insert(use, packet.replay_entry.fingerprint) != packet.replay_entry.fingerprint"
    ],
    "daemon/schemes/send/scheme.cpp": ["notes.trust_edition != routers_.edition()"],
    "daemon/schemes/send/history.cpp": ["!std::chrono::abs(present - *heard) <= nonce_lifetime"],
    "daemon/pipeline/duplicates/duplicate_memory.cpp": [
        "was_forgotten(span))",
        "!quota_.take(tag_of(key), span.last, entry.present, share)",
        "span.last <= bar->second.span.last) return Admission",
        "slice->first.last >= present - clock_spread",
    ],
    "daemon/pipeline/last_checks.cpp": [
        "late &&",
        "is_repeat(packet)) { if",
        "packet.refusal_unless_repeat) return",
        "!signature == Verdict::valid",
        "admission != Admission::remembered",
    ],
    "daemon/pipeline/pipeline.cpp": ["!subscribed_in_flight_ == 0"],
    "daemon/pipeline/intake.cpp": [
        "!frame.damage.empty()",
        "frame.bytes.size() > limits::frame_bytes",
        "sender.setting == nullptr && settings_.refuses_unlisted_senders",
    ],
    "daemon/io/socket/client_connection.cpp": [
        "!now <= entry.deadline",
        "is_wanted && entry.deadline < now",
        "subscription_->is_early != batch->is_early",
        "has_had_[standing->index]",
    ],
    "daemon/io/socket/record_batch.cpp": [
        "!labels.has_all(entry.labels)",
        "takes_refusals != (entry.kind == RecordBatch::Kind::refusal)",
        "entry.kind == RecordBatch::Kind::copy && !filter.copies",
    ],
    "daemon/io/output/filter.cpp": [
        "!is_from_chosen &&",
        "((traits.ssp.at(i) ^ ssp_value.at(i)) & ssp_mask[i]) != 0",
    ],
    "daemon/io/output/forwarder.cpp": ["record.outcome != Outcome::verified", "now > deadline ?"],
    "daemon/io/netlink/neighbour_installer.cpp": [
        "record.proves != scheme::Proof::address",
        "record.neighbor->has_vlan_tag",
        "!is_unicast_mac ||",
    ],
    "daemon/io/socket/record_stream.hpp": ["!record.outcome == Outcome::verified"],
    "gpu/spot_checks.cpp": ["on_spoiled == Verdict::valid", "!accepts_the_good)"],
    "gpu/kernels/ecdsa.h": [
        "!is_valid_scalar(curve, r)",
        "!is_valid_scalar(curve, s);",
        "!x_matches(curve, sum, LOAD(jobs, i, r))",
    ],
    "gpu/kernels/hmac.h": ["!difference == 0"],
    "gpu/kernels/point.h": [
        "!is_less(plain_x, field_prime(curve))",
        "!is_less(plain_y, field_prime(curve))",
        "is_zero(p.z)) return false",
        "!are_equal(field_square(curve, y), y_squared)",
        "!wrapped.excess == 0",
        "!is_less(wrapped.value, field_prime(curve))",
    ],
    "gpu/kernels/rapid.h": ["is_below_modulus(modulus, signature) == 0"],
    "gpu/kernels/rsa.h": ["is_below_modulus(modulus, signature) == 0"],
}


@dataclass(frozen=True, order=True)
class Check:
    file: str
    start: int
    end: int
    expression: str
    passes_if_true: bool

    def __str__(self) -> str:
        return f"{self.file}: {' '.join(self.expression.split())}"

    def switched(self, number: int) -> str:
        if declared := re.match(r"(?:auto|const char\*(?: const)?) (\w+) =", self.expression):
            return f"{self.expression}; REFUSES_IF({number}, bool({declared[1]}))"
        negation = "!" if self.passes_if_true else ""
        return f"{negation}REFUSES_IF({number}, {negation}({self.expression}))"


def outside_brackets(text: str, start: int) -> Iterator[int]:
    """The places from `start` on that lie in no bracket or string opened since."""
    depth = 0
    for token in re.compile(r'"(\\.|[^"\\])*"|//.*|[\s\S]').finditer(text, start):
        if depth == 0:
            yield token.start()
        depth += (token[0] in "({[") - (token[0] in ")}]")


def statement_at(text: str, start: int) -> str:
    is_block = text[start:].lstrip().startswith("{")
    ends = (i for i in outside_brackets(text, start) if text[i - is_block] == ("}" if is_block else ";"))
    return text[start : next(ends, start) + 1 - is_block]


def searched_checks(file: str, text: str) -> Iterator[Check]:
    for opening in re.finditer(r"\bif \(", text):
        start = opening.end()
        end = next(i for i in outside_brackets(text, start) if text[i] == ")")
        body = statement_at(text, end + 1)
        passes = PASSAGE.fullmatch(body) is not None
        if passes:
            body = " ".join(text[end + 1 + len(body) :].split(";")[:2]).split("\n}")[0].split("if (")[0]
        if "if (" in body or not REFUSAL.search(body):
            continue
        places = [i for i in outside_brackets(text[:end], start)]
        start = max([start, *(i + 1 for i in places if text[i] == ";")])
        cuts = [i for i in places if i > start and text.startswith("&&" if passes else "||", i)]
        if passes and any(text.startswith("||", i) for i in places) or any(text[i] == "?" for i in places):
            cuts = []
        for first, last in zip([start, *(cut + 2 for cut in cuts)], [*cuts, end], strict=False):
            yield Check(file, first, last, text[first:last], passes)


def listed_check(file: str, text: str, entry: str) -> Check:
    """An entry may end with an operator, a semicolon, or a bracket and more, to tell it from others."""
    wanted = entry.removeprefix("!")
    expression = re.sub(r"( &&| \|\|| \?|;)$", "", wanted)
    while expression.count(")") > expression.count("("):
        expression = expression[:-1]

    def pattern(words: str) -> str:
        return r"\s*".join(map(re.escape, re.findall(r"\w+|\S", words)))

    found = list(re.finditer(f"({pattern(expression)})\\s*{pattern(wanted[len(expression) :])}", text))
    if not found:
        raise SystemExit(f"{file} no longer has {wanted}")
    return Check(file, *found[-1].span(1), expression, entry.startswith("!"))


def find_checks(root: Path) -> list[Check]:
    checks = [
        listed_check(file, (root / file).read_text(), entry) for file in LISTED for entry in LISTED[file]
    ]
    for pattern in SEARCHED:
        found = [
            check
            for path in root.glob(pattern)
            for check in searched_checks(str(path.relative_to(root)), path.read_text())
        ]
        # Otherwise the checks of a file that has moved would go untested, and nobody would know.
        if not found:
            raise SystemExit(f"no file that matches {pattern} has a check")
        for check in found:
            if not any(c.file == check.file and c.start < check.end and check.start < c.end for c in checks):
                checks.append(check)
    return sorted(checks)


def with_switches(file: str, text: str, checks: list[Check]) -> str:
    for number, check in reversed(list(enumerate(checks))):
        if check.file == file:
            text = text[: check.start] + check.switched(number) + text[check.end :]
    if file == "gpu/kernels/platform.h":
        text = "#ifndef REFUSES_IF\n#define REFUSES_IF(check, condition) (condition)\n#endif\n" + text
    return text
