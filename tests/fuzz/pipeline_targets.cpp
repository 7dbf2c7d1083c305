#include <nlohmann/json.hpp>

#include <numeric>

#include "app/config/config.hpp"
#include "crypto/cpu_backend.hpp"
#include "io/file/frame_file.hpp"
#include "io/log.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "io/socket/record_encoding.hpp"
#include "link/ethernet.hpp"
#include "link/internet/ip.hpp"
#include "scheme/record.hpp"
#include "tests/fuzz/targets.hpp"
#include "tools/traffic/packet_length.hpp"
#include "verifier/verifier.hpp"

namespace v2xauth::fuzz {
namespace {

using crypto::Verdict;

class CredulousBackend final : public crypto::Backend, crypto::KeyedVerifier {
 public:
  std::string_view name() const override { return "credulous"; }
  std::string description() const override { return {}; }
  size_t best_batch() const override { return 8; }
  KeyedVerifier* keyed() override { return this; }

  void verify(std::span<const crypto::EcdsaJob> /*jobs*/, std::span<Verdict> out) override { pass(out); }
  void verify(std::span<const crypto::RapidJob> /*jobs*/, std::span<Verdict> out) override { pass(out); }
  void verify(std::span<const crypto::HmacJob> /*jobs*/, std::span<Verdict> out) override { pass(out); }
  void verify(std::span<const crypto::DkemaJob> /*jobs*/, std::span<Verdict> out) override { pass(out); }
  void verify(std::span<const crypto::RsaJob> /*jobs*/, std::span<Verdict> out) override { pass(out); }

 private:
  static void pass(std::span<Verdict> verdicts) { std::ranges::fill(verdicts, Verdict::valid); }
};

/// All that an application may rely on.
std::string claims_of(const scheme::Record& record) {
  std::string claims = fmt::format(
      "{} {} {} {} {}", to_hex(record.signer), record.psid.value_or(0), to_hex(record.pseudonym),
      record.generated.value_or(WallTime()).time_since_epoch().count(), to_hex(record.payload.value()));
  return claims + to_hex(record.ssp.value_or(ByteView()));
}

class Site final : pipeline::Sink {
 public:
  Site(bool is_credulous, bool is_like_file) : is_credulous_(is_credulous), is_like_file_(is_like_file) {
    io::log::set_level(io::log::Level::error);
    for (const auto file = io::open_frame_file(site_file("traffic.pcap"), packet_length);
         const auto frame = file->next();) {
      if (!pipeline_) restart();
      pipeline_->wait_for_room();
      pipeline_->receive({.framing = frame->framing, .bytes = frame->bytes, .arrival = steady_now()});
    }
    pipeline_->drain();
    require(!genuine_.empty(), "the site's own traffic is verified");
    is_learning_ = false;
    restart();
  }

  void take(ByteView input) {
    if (++inputs_ % inputs_between_restarts == 0) restart();
    const bool mends_checksums = take_choice(input) % 2 == 1;
    for (Bytes& frame : parts_of(input)) {
      constexpr size_t shortest_icmp = link::ethernet_header_bytes + link::ipv6_header_bytes + 4;
      if (mends_checksums && frame.size() >= shortest_icmp)
        link::finish_icmpv6_packet(std::span(frame).subspan(link::ethernet_header_bytes));
      pipeline_->wait_for_room();
      pipeline_->receive({.framing = link::Framing::ethernet,
                          .bytes = frame,
                          .received = wall_now(),
                          .arrival = steady_now()});
      ++frames_;
    }
    pipeline_->drain();
    const pipeline::Counters& total = pipeline_->total();
    require(total.in_flight == 0 && last_frame_ == frames_ && total.received == records_ &&
                std::accumulate(total.outcomes.begin(), total.outcomes.end(), uint64_t{0}) == total.received,
            "the counters add up");
  }

 private:
  /// A start is too slow for every input, and what one input leaves behind is worth meeting too.
  static constexpr uint64_t inputs_between_restarts = 1000;

  void restart() {
    verifier_.reset();
    frames_ = last_frame_ = records_ = 0;
    delivered_.clear();
    // With no threads, the fuzzer sees all that an input does.
    verifier::Settings settings = verifier_settings(config_, {JudgingClock::Kind::message}, !is_like_file_);
    settings.threads = 0;
    settings.queue_frames = 16;
    settings.expiry = std::chrono::hours(24);
    pipeline::Backends backends;
    backends.push_back(is_credulous_ ? std::make_unique<CredulousBackend>()
                                     : crypto::make_cpu_backend(tables_));
    const Log log = [](LogLevel level, std::string_view) {
      require(level != LogLevel::error, "no frame ends a back end");
    };
    pipeline_ = &verifier_.emplace(settings, read_trust(settings, log), log, std::move(backends)).pipeline();
    pipeline_->add_source("fuzzer");
    pipeline_->add_sink(*this);
  }

  void consume(const scheme::Record& record, SteadyTime /*deadline*/) override {
    // A frame has a record for each of its packets.
    require(record.frame == last_frame_ || record.frame == ++last_frame_, "frames are settled in order");
    ++records_;
    const bool is_verified = record.outcome == Outcome::verified;
    require(is_verified == record.proves.has_value(), "just the verified prove something");
    require(is_verified || !record.detail.empty(), "a refusal has a reason");
    if (is_verified) {
      require(record.signature == Verdict::valid, "what is verified has a good signature");
      if (is_learning_) genuine_.insert(claims_of(record));
      require(is_credulous_ || genuine_.contains(claims_of(record)), "only what was signed is verified");
      require(is_credulous_ || delivered_.insert(claims_of(record)).second, "nothing is verified twice");
    }
    std::string text;
    scheme::append_record(text, record, {.json = true});
    require(nlohmann::json::accept(text), "a record is JSON");
    scheme::append_record(text, record, {});
    require(std::ranges::count_if(text, [](uint8_t byte) { return byte < ' '; }) == 2,
            "a record is one line");
    std::string encoded;
    io::append_record_fields(encoded, record);
    require(v1::Record().ParseFromString(encoded), "protobuf reads a record");
  }

  bool is_credulous_;
  bool is_like_file_;
  bool is_learning_ = true;
  std::set<std::string> genuine_;
  std::set<std::string> delivered_;
  uint64_t inputs_ = 0;
  uint64_t frames_ = 0;
  uint64_t last_frame_ = 0;
  uint64_t records_ = 0;
  app::Config config_ = app::load_config({.file = site_file("v2xauth.toml")});
  std::shared_ptr<crypto::CpuTables> tables_ =
      crypto::make_cpu_tables({.table_bytes = 1 << 20, .huge_pages = false});
  std::optional<verifier::Verifier> verifier_;
  pipeline::Pipeline* pipeline_ = nullptr;
};

/// The input chooses whether it is judged as in a file, or as in the daemon.
template <bool IsCredulous>
void judge(ByteView input) {
  static Site like_file(IsCredulous, true);
  static Site like_daemon(IsCredulous, false);
  (!input.empty() && (input[0] & 2) != 0 ? like_daemon : like_file).take(input);
}

}  // namespace

void whole_pipeline(ByteView input) { judge<false>(input); }

void insider(ByteView input) { judge<true>(input); }

}  // namespace v2xauth::fuzz
