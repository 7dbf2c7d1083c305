#include <regex>

#include "app/config/config_file.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

const std::filesystem::path shipped = V2XAUTH_SOURCE_DIR "/config/v2xauth.toml";

app::Config load_file(const std::filesystem::path& file) { return app::load_config({.file = file}); }

struct Configured {
  TemporaryDirectory directory;

  std::string file(std::string_view text) const { return directory.write("test.toml", as_bytes(text)); }
  app::Config read(std::string_view text) const { return load_file(file(text)); }
  std::vector<std::string> mistakes(std::string_view text) const {
    try {
      read(text);
    } catch (const app::ConfigErrors& errors) {
      return errors.mistakes();
    }
    return {};
  }
};

TEST_CASE_METHOD(Configured, "the shipped configuration states the defaults and its examples are valid") {
  CHECK(load_file(shipped) == app::Config());
  CHECK(load_file(shipped.parent_path() / "small-box.toml").signer_tables_mib <
        app::Config().signer_tables_mib);
  const std::string text(as_text(read_file(shipped, 1 << 20)));
  const app::Config examples = read(std::regex_replace(text, std::regex("\n#([a-z\\[])"), "\n$1"));
  CHECK_FALSE(examples.trust_directory.empty());
  CHECK(examples.policy.freshness.by_psid.contains(36));
}

TEST_CASE_METHOD(Configured, "every key of version 1 is read") {
  const scheme::Labels repeats = scheme::Labels().add(Outcome::duplicate);
  app::Config expected;
  expected.inputs = {{"interfaces", {"a", "b"}}, {"udp", {"127.0.0.1:1"}}};
  expected.promiscuous = false;
  expected.trust_directory = directory.path() / "t";
  expected.policy.opt_ins = {{{37, repeats}, {138, repeats}},
                             scheme::Labels().add(Outcome::not_signed).add(Outcome::unknown_issuer)};
  expected.policy.site = {link::Position{487'500'000, -110'000'000}, {link::NamedRegion{276}}};
  expected.clock_offsets = {{"a", -5s}};
  expected.clock = JudgingClock{JudgingClock::Kind::fixed, noon};
  expected.backend = "openssl";
  expected.threads = 3;
  expected.expiry = 2500us;
  expected.cpu_share = 0.3;
  expected.gpu_share = 0.7;
  expected.urgent_psids = {32};
  expected.on_demand = true;
  expected.capture_buffer_mib = 9;
  expected.queue_frames = 5;
  expected.certificates = 64;
  expected.signer_tables_mib = 0;
  expected.huge_pages = false;
  expected.duplicate_entries = 6;
  expected.duplicate_entries_per_signer = 4;
  expected.socket = "/s";
  expected.max_clients = 7;
  expected.client_queue_kib = 8;
  expected.log_level = "error";
  expected.policy.freshness.by_psid.emplace(36, scheme::FreshnessWindow{5s, 220ms, true});
  expected.policy.freshness.by_psid.emplace(0x20, scheme::FreshnessWindow{30s, 0s});
  const std::string text = R"(version = 1
    input = { interfaces = ["a", "b"], udp = "127.0.0.1:1", promiscuous = false }
    trust.directory = "t"
    verify = { clock = 2026-03-01T13:00:00+01:00, backend = "openssl", threads = 3, expiry_ms = 2.5, cpu_share = 0.3, gpu_share = 0.7, urgent_psids = 0x20, on_demand = true }
    memory = { capture_buffer_mib = 9, queue_frames = 5, certificates = 64, signer_tables_mib = 0, huge_pages = false, duplicate_entries = 6, duplicate_entries_per_signer = 4 }
    site = { position = [48.75, -11], country = 276 }
    source = [{ name = "a", clock_offset_ms = -5000 }]
    opt_in = [{ psid = [37, 138], deliver = "duplicate" }, { psid = "other", deliver = ["unsigned", "unknown_issuer"] }]
    output = { socket = "/s", max_clients = 7, client_queue_kib = 8 }
    log.level = "error"
    [[freshness]]
    psid = 36
    max_age_ms = 5000
    [[freshness]]
    psid = 0x20
    max_ahead_ms = 0)";
  CHECK(read(text) == expected);
  CHECK(read("\xef\xbb\xbf" + std::regex_replace(text, std::regex("\n"), "\r\n")) == expected);
}

TEST_CASE_METHOD(Configured, "flags override the file") {
  const app::Config config = app::load_config(
      {.file = file("[input]\ninterfaces = ['a']\nudp = ['127.0.0.1:1']\n[verify]\nthreads = 3"),
       .inputs = {{"interfaces", {"b", "c", "b"}}},
       .threads = 1});
  CHECK(config.inputs.at("interfaces") == std::vector<std::string>{"b", "c"});
  CHECK(config.inputs.at("udp").size() == 1);
  CHECK(config.threads == 1);
}

TEST_CASE_METHOD(Configured, "every mistake is reported with its line") {
  const std::vector<std::string> found = mistakes(
      "version = 2\n[verify]\nthreads = -1\nbackend = 'gpu'\nexpiry = 100\nexpiry_ms = nan\n[input]\nudp = "
      "['9000']\n[[freshness]]\nmax_age_ms = 1");
  REQUIRE(found.size() == 7);
  CHECK_THAT(found[0], mentions("test.toml, line 1: version"));
  CHECK_THAT(found[1], mentions("line 3: verify.threads: must be a whole number from 0 to 256"));
  CHECK_THAT(found[2], mentions("line 4: verify.backend: \"gpu\" is not one of auto"));
  CHECK_THAT(found[3], mentions("line 5: verify.expiry: unknown key") && mentions("expiry_ms"));
  CHECK_THAT(found[4], mentions("line 6: verify.expiry_ms"));
  CHECK_THAT(found[5], mentions("line 8: input.udp"));
  CHECK_THAT(found[6], mentions("line 9: freshness: the entry has no psid"));
  CHECK_THAT(mistakes("verify.gpu_share = 25").at(0), mentions("from 0 to 1"));
  CHECK_THAT(mistakes("verify = {gpu_share = 0.5, cpu_share = 0.4}").at(0), mentions("add up to 1 or more"));
  CHECK_THAT(mistakes("site.country = 'Germny'").at(0), mentions("did you mean \"germany\""));
  CHECK_THAT(mistakes("site.position = [91, 0]").at(0), mentions("latitude"));
  CHECK_THAT(mistakes("opt_in = [{psid = 1, deliver = 'revoked'}]").at(0), mentions("not one of unsigned"));
  CHECK_THAT(mistakes("opt_in = [{psid = [1, 1], deliver = []}]").at(0), mentions("set twice"));
  CHECK_THAT(mistakes("\n\nthis is not TOML").at(0), mentions("line 3"));
}

TEST_CASE_METHOD(Configured, "an unknown key gets the nearest name, or its proper section") {
  CHECK_THAT(mistakes("verify.thraeds = 1").at(0), mentions("did you mean threads?"));
  CHECK_THAT(mistakes("verify.Expiry-MS = 1").at(0), mentions("did you mean expiry_ms?"));
  CHECK_THAT(mistakes("verify.expiry = 1").at(0), mentions("did you mean expiry_ms?"));
  CHECK_THAT(mistakes("[inputs]").at(0), mentions("did you mean input?"));
  CHECK_THAT(mistakes("[[forwards]]").at(0), mentions("did you mean forward?"));
  CHECK_THAT(mistakes("key = [{file = 'k', psids = 1, update_pisd = 1}]").at(0),
             mentions("mean update_psid?"));
  CHECK_THAT(mistakes("threads = 1").at(0), mentions("it belongs under [verify]"));
  CHECK_THAT(mistakes("input.match_nonces = true").at(0), mentions("it belongs under [send]"));
  CHECK_THAT(mistakes("log.colour = true").at(0), mentions("here there can be level"));
}

TEST_CASE_METHOD(Configured,
                 "a bad item hides no mistake after it, and the first error of syntax stands alone") {
  const std::vector<std::string> found = mistakes(R"([input]
    udp = ["9000",
           "127.0.0.1:9000",
           7]
    [log]
    level = "loud")");
  const std::vector<int> lines = {2, 4, 6};
  REQUIRE(found.size() == lines.size());
  for (size_t i = 0; i < lines.size(); ++i)
    CHECK_THAT(found[i], mentions("line " + std::to_string(lines[i]) + ":"));
  const std::vector<std::string> of_syntax = mistakes("[input]\npromiscuous = yes\n[verify\nthreads = -1");
  REQUIRE(of_syntax.size() == 1);
  CHECK_THAT(of_syntax[0], mentions("line 2:"));
}

TEST_CASE_METHOD(Configured, "the keys for outputs and control are read") {
  const app::Config config = read(R"(
    trust.watch = false
    control = { socket = "/c", group = "g" }
    metrics.address = "off"
    forward = [{ address = "127.0.0.1:1" }, { address = "[::1]:2", psids = 32, form = "original" }])");
  CHECK(config ==
        app::Config{.watches_trust = false,
                    .forwards = {{"127.0.0.1:1"}, {"[::1]:2", {{32}}, io::ForwardSetting::Form::original}},
                    .control = {"/c", "g"},
                    .metrics = "off"});
  CHECK_THAT(mistakes("metrics.address = '9100'").at(0), mentions("metrics.address"));
  CHECK_THAT(mistakes("forward = [{address = '127.0.0.1:1', psids = []}]").at(0),
             mentions("at least one PSID"));
}

}  // namespace
}  // namespace v2xauth::test
