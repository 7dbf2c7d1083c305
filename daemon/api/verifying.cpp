#include <unistd.h>

#include "api/boundary.hpp"
#include "api/framings.hpp"
#include "base/text.hpp"
#include "verifier/verifier.hpp"

using namespace v2xauth;
using api::required;

struct v2xauth_verifier final : private pipeline::Sink {
 public:
  explicit v2xauth_verifier(verifier::Settings settings)
      : settings_(with_one_record_to_a_frame(std::move(settings))),
        verifier_(settings_, verifier::read_trust(settings_, no_log), no_log),
        source_(verifier_.pipeline().add_source("")) {
    verifier_.pipeline().add_sink(*this);
  }

  bool is_in_forked_child() const { return getpid() != process_; }

  void require_usable() const {
    // A child has none of the workers, and its copy of the duplicate memory would pass a message twice.
    if (is_in_forked_child()) throw Error("a forked process must make a verifier of its own");
    if (is_broken_) throw Error("an earlier call failed in the middle of a batch; make a new verifier");
  }

  /// Without `anchors` and `copies`, a list that cannot be read is an error, as it is at the daemon's start.
  verifier::TrustSettings trust_settings() const {
    verifier::TrustSettings reload = verifier_.trust().settings_for_reload();
    return {.heard_authorities = std::move(reload.heard_authorities), .period_in_use = reload.period_in_use};
  }

  void adopt(verifier::LoadedTrust loaded, std::string_view origin) {
    std::vector<std::string> warnings;
    std::ranges::transform(loaded.warnings, std::back_inserter(warnings), printable);
    if (loaded.anchor_count(WallTime()) == 0)
      warnings.push_back(printable(origin) +
                         " holds no self-signed certificate, so no chain can be verified");
    is_broken_ = true;
    verifier_.trust().adopt(std::move(loaded));
    is_broken_ = false;
    warnings_ = std::move(warnings);
  }

  const char* warning(size_t index) const {
    return index < warnings_.size() ? warnings_[index].c_str() : nullptr;
  }

  void set_clock(JudgingClock clock) { change(settings_.policy.clock, clock); }
  void set_splitting(bool is_on) { change(settings_.splits_datagrams, is_on); }

  std::unique_ptr<v2xauth_records> verify(std::span<link::Frame> frames) {
    records_ = std::make_unique<v2xauth_records>();
    records_->records.reserve(frames.size());
    pipeline::Pipeline& pipeline = verifier_.pipeline();
    // Frames that an exception left in flight would give their records to the next batch.
    is_broken_ = true;
    for (link::Frame& frame : frames) {
      frame.source = source_;
      pipeline.wait_for_room();
      pipeline.receive(frame);
    }
    pipeline.drain();
    is_broken_ = false;
    first_frame_ += frames.size();
    return std::move(records_);
  }

 private:
  static verifier::Settings with_one_record_to_a_frame(verifier::Settings settings) {
    settings.splits_datagrams = false;
    return settings;
  }
  static void no_log(LogLevel /*level*/, std::string_view /*message*/) {}

  /// `setting` is a field of `settings_`.
  template <class Value>
  void change(Value& setting, const Value& value) {
    if (std::exchange(setting, value) == value) return;
    is_broken_ = true;
    verifier_.reconfigure(settings_);
    is_broken_ = false;
  }

  void consume(const scheme::Record& record, SteadyTime /*deadline*/) override {
    records_->add(record, record.frame - first_frame_);
  }

  verifier::Settings settings_;
  verifier::Verifier verifier_;
  link::SourceId source_;
  pid_t process_ = getpid();
  bool is_broken_ = false;
  /// The pipeline's number for the first frame of the batch.
  uint64_t first_frame_ = 1;
  std::vector<std::string> warnings_;
  std::unique_ptr<v2xauth_records> records_;
};

namespace {

v2xauth_verifier& usable(v2xauth_verifier* verifier) {
  required(verifier, "the verifier")->require_usable();
  return *verifier;
}

link::Frame checked_frame(const v2xauth_frame& frame, std::optional<WallTime> batch_time) {
  const auto* const known = std::ranges::find(api::framings, frame.framing, &api::PublicFraming::number);
  if (known == api::framings.end()) throw Error(fmt::format("{} is not a framing", frame.framing));
  return {.framing = known->framing,
          .bytes = api::view_of(frame.bytes, "a frame's data"),
          .damage = frame.damage != nullptr ? frame.damage : "",
          .received = frame.has_time ? api::checked_time(frame.time) : batch_time};
}

}  // namespace

v2xauth_error* v2xauth_verifier_new(const v2xauth_options* options, v2xauth_verifier** verifier) {
  return api::guarded([&] {
    v2xauth_verifier*& result = api::cleared(verifier);
    result = std::make_unique<v2xauth_verifier>(options != nullptr ? options->settings
                                                                   : v2xauth_options().settings)
                 .release();
  });
}

void v2xauth_verifier_free(v2xauth_verifier* verifier) {
  // A child would wait for ever for its parent's workers.
  if (verifier != nullptr && !verifier->is_in_forked_child()) delete verifier;
}

v2xauth_error* v2xauth_verifier_trust_directory(v2xauth_verifier* verifier, const char* directory) {
  return api::guarded([&] {
    v2xauth_verifier& self = usable(verifier);
    if (*required(directory, "the directory") == '\0')
      throw Error("the name of the trust directory is empty");
    self.adopt(verifier::load_trust_directory(directory, self.trust_settings()), directory);
  });
}

v2xauth_error* v2xauth_verifier_trust_bytes(v2xauth_verifier* verifier, const v2xauth_bytes* files,
                                            const char* const* names, size_t count) {
  return api::guarded([&] {
    v2xauth_verifier& self = usable(verifier);
    std::map<std::string, Bytes> contents;
    for (size_t i = 0; i < count; ++i) {
      const std::string name =
          names != nullptr ? required(names[i], "a name") : fmt::format("file {}", i + 1);
      const ByteView content = api::view_of(required(files, "files")[i], name);
      if (content.size() > limits::trust_file_bytes)
        throw Error(fmt::format("{} has more than {} bytes", name, limits::trust_file_bytes));
      // The one that was dropped could be a revocation list.
      if (!contents.try_emplace(name, content.begin(), content.end()).second)
        throw Error(fmt::format("two files are called {}", name));
    }
    self.adopt(verifier::load_trust_files(contents, self.trust_settings()), "the given trust");
  });
}

const char* v2xauth_verifier_warning(const v2xauth_verifier* verifier, size_t index) {
  return verifier != nullptr ? verifier->warning(index) : nullptr;
}

v2xauth_error* v2xauth_verifier_set_clock(v2xauth_verifier* verifier, const char* clock) {
  return api::guarded([&] {
    const std::optional<JudgingClock> parsed = JudgingClock::parse(required(clock, "the clock"));
    if (!parsed)
      throw Error(fmt::format(
          "\"{}\" is not a clock: give capture, message, now, or a time such as 2024-07-30T10:46:17Z",
          clock));
    usable(verifier).set_clock(*parsed);
  });
}

v2xauth_error* v2xauth_verifier_set_splitting(v2xauth_verifier* verifier, bool is_on) {
  return api::guarded([&] { usable(verifier).set_splitting(is_on); });
}

v2xauth_error* v2xauth_verify_sized(v2xauth_verifier* verifier, const v2xauth_frame* frames, size_t count,
                                    size_t frame_size, int64_t time, v2xauth_records** records) {
  constexpr size_t first_size = offsetof(v2xauth_frame, damage) + sizeof(const char*);
  return api::guarded([&] {
    v2xauth_records*& result = api::cleared(records);
    v2xauth_verifier& self = usable(verifier);
    const std::optional<WallTime> batch_time = api::checked_time(time);
    // All are checked first, so that a refused call leaves no frame in the duplicate memory.
    std::vector<link::Frame> checked;
    checked.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      const char* const place = reinterpret_cast<const char*>(required(frames, "frames")) + i * frame_size;
      checked.push_back(
          checked_frame(api::read_sized<v2xauth_frame>(place, frame_size, first_size), batch_time));
    }
    result = self.verify(checked).release();
  });
}
