#include "schemes/send/scheme.hpp"

#include <random>

#include "base/files.hpp"
#include "crypto/cpu_backend.hpp"
#include "link/ethernet.hpp"
#include "tests/support/harness.hpp"
#include "tools/traffic/send/send_link.hpp"

namespace v2xauth::test {
namespace {

/// A pipeline for SEND and IEEE 1609.2, and a link whose router it trusts.
class SendSite : public World, pipeline::Sink {
 public:
  struct Heard {
    Outcome outcome;
    Bytes signed_content;
  };

  SendSite() {
    pki.save(directory.path());
    traffic::create_router_pki(directory.path(), noon);
    link.emplace(directory.path(), 4);
    loaded = verifier::load_trust_directory(directory.path() / "trust");
    start({});
  }

  void start(pipeline::PipelineSettings settings) {
    settings.capacity = 16;
    std::vector<scheme::Registration> schemes;
    schemes.push_back(send::make_scheme(loaded.routers, default_settings.policy, default_settings.send));
    schemes.push_back(dot2::make_scheme(loaded.store, default_settings.policy, default_settings.dot2));
    pipeline.emplace(settings, std::move(schemes), workers(crypto::make_cpu_backend(tables_)));
    pipeline->add_source("link");
    pipeline->add_sink(*this);
  }

  void receive(ByteView frame, link::Framing framing = link::Framing::ethernet) {
    pipeline->receive({.framing = framing, .bytes = frame, .received = noon});
  }

  Heard judge(ByteView frame, link::Framing framing = link::Framing::ethernet) {
    receive(frame, framing);
    pipeline->drain();
    return last;
  }

  Bytes next() { return link->next(noon, traffic::Forgery::none); }

  TemporaryDirectory directory;
  std::optional<traffic::SendLink> link;
  verifier::LoadedTrust loaded;
  std::optional<pipeline::Pipeline> pipeline;
  Heard last{};
  bool is_wanted = false;

 private:
  void consume(const scheme::Record& record, SteadyTime /*deadline*/) override {
    last = {record.outcome, joined({record.signer, record.payload.value_or(ByteView())})};
  }
  bool wants(link::ServiceId service) const override { return is_wanted && !service.psid; }

  std::shared_ptr<crypto::CpuTables> tables_ = crypto::make_cpu_tables({.table_bytes = 0});
};

TEST_CASE_METHOD(SendSite,
                 "no damage to a SEND frame gets other content verified, even with its checksum mended") {
  std::mt19937_64 random(3);
  constexpr size_t icmp_start = link::ethernet_header_bytes + link::ipv6_header_bytes;
  for (int frames = 0; frames < 12; ++frames) {
    const Bytes good = next();
    std::vector<Heard> passed;
    for (size_t place = 0; place < good.size(); ++place) {
      Bytes flipped = good;
      flipped[place] ^= static_cast<uint8_t>(1U << random() % 8);
      for (Bytes damaged : {flipped, Bytes(good.begin(), good.begin() + static_cast<ptrdiff_t>(place))}) {
        if (damaged.size() >= icmp_start + 4 && random() % 8 != 0)
          link::finish_icmpv6_packet(std::span(damaged).subspan(link::ethernet_header_bytes));
        if (const Heard heard = judge(damaged); heard.outcome == Outcome::verified) passed.push_back(heard);
        REQUIRE(last.outcome != Outcome::overload);
      }
    }
    // The first change to the Ethernet header leaves it good, and all later ones are copies.
    REQUIRE(passed.size() == 1);
    CHECK(judge(good).outcome == Outcome::duplicate);
    CHECK(passed[0].signed_content == last.signed_content);
  }
}

TEST_CASE_METHOD(SendSite,
                 "addresses that anyone can make do not use up the duplicate memory of certified signers") {
  start({.duplicate_entries = 8});
  for (int i = 0; i < 20; ++i) judge(next());
  const pipeline::Counters counters = pipeline->statistics().total;
  CHECK(counters[Outcome::overload] > 0);
  CHECK(counters[Outcome::verified] > 8);
  CHECK(judge(traffic::sign_message(message(37), car), link::Framing::bare).outcome == Outcome::verified);
}

TEST_CASE_METHOD(SendSite, "on demand, SEND is skipped until a sink wants it") {
  start({.on_demand = true});
  CHECK(judge(next()).outcome == Outcome::skipped);
  is_wanted = true;
  CHECK(judge(next()).outcome == Outcome::verified);
}

TEST_CASE_METHOD(SendSite, "a router whose anchor goes while its message is in flight is refused") {
  Bytes advertisement;
  while (advertisement.empty() ||
         advertisement[54] != static_cast<uint8_t>(link::NdType::router_advertisement))
    advertisement = next();
  receive(advertisement);
  loaded.routers.adopt({});
  pipeline->drain();
  CHECK(last.outcome == Outcome::unknown_issuer);
}

TEST_CASE_METHOD(
    SendSite, "a flood of certificates is shed when there are deadlines, and pushes out none with a path") {
  const auto certificate = [&](const char* name) {
    return read_file(directory.path() / "trust" / name, 4096);
  };
  const bool has_deadlines = GENERATE(false, true);
  send::RouterPaths routers(has_deadlines);
  routers.configure(std::any_cast<send::x509::Certificate>(
      verifier::read_trust_file(directory.path() / "trust/anchor.der").certificates.at(0).parsed));
  REQUIRE(!routers.learn_certificates(certificate("router.der")));
  routers.remember(std::any_cast<send::x509::Certificate>(
      verifier::read_trust_file(directory.path() / "trust/site.der").certificates.at(0).parsed));

  size_t shed = 0;
  Bytes forgery = certificate("router.der");
  for (uint32_t i = 1; i <= 2 * limits::heard_router_certificates; ++i) {
    forgery[forgery.size() - 1 - i % 2] ^= static_cast<uint8_t>(i ^ (i - 2));
    forgery[forgery.size() - 3] = static_cast<uint8_t>(i >> 8);
    if (const auto refusal = routers.learn_certificates(forgery))
      shed += refusal->outcome == Outcome::overload ? 1 : 0;
  }
  CHECK((shed > 0) == has_deadlines);
  const Bytes key = traffic::load_router_key(directory.path()).public_der();
  CHECK(!routers.authorise(key, {noon}));

  // What was overheard outlasts a reload, but counts only under the new anchors.
  routers.adopt({});
  CHECK(routers.authorise(key, {noon}).value().outcome == Outcome::unknown_issuer);
}

}  // namespace
}  // namespace v2xauth::test
