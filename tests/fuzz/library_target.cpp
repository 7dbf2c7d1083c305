#include <bit>
#include <cstring>

#include "api/v2xauth.h"
#include "tests/fuzz/targets.hpp"

namespace v2xauth::fuzz {
namespace {

bool succeeds(v2xauth_error* error) {
  const bool has_failed = error != nullptr;
  require(!has_failed || std::strlen(v2xauth_error_message(error)) > 0, "an error has a message");
  v2xauth_error_free(error);
  return !has_failed;
}

/// Takes a number of any bits off the input. What the input lacks is zero.
template <class Number>
Number take(ByteView& input) {
  std::array<uint8_t, sizeof(Number)> bytes{};
  for (uint8_t& byte : bytes) byte = take_choice(input);
  return std::bit_cast<Number>(bytes);
}

/// A program that calls the C API in any order, with any arguments.
class Caller {
 public:
  Caller() {
    require(succeeds(v2xauth_options_new(&options_)) &&
                succeeds(v2xauth_options_set_memory(options_, "signer_tables_mib", 0)) &&
                succeeds(v2xauth_options_set_memory(options_, "huge_pages", 0)) &&
                succeeds(v2xauth_options_set_memory(options_, "certificates", 64)) &&
                succeeds(v2xauth_options_set_memory(options_, "duplicate_entries", 1024)),
            "small options can be made");
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() {
    v2xauth_options_free(options_);
    v2xauth_verifier_free(verifier_);
  }

  /// The first byte chooses the function, and the rest gives its arguments. Options count only before the
  /// first call that needs the verifier.
  void call(ByteView input) {
    const uint8_t function = take_choice(input) % 9;
    const std::string text(as_text(input));
    switch (function) {
      case 0: return verify(input);
      case 1: return trust(input);
      case 2: return sign(input);
      case 3: succeeds(v2xauth_verifier_set_clock(verifier(), text.c_str())); break;
      case 4: succeeds(v2xauth_options_add_country(options_, text.c_str())); break;
      case 5: succeeds(v2xauth_options_set_content_check(options_, 32, text.c_str())); break;
      case 6: succeeds(v2xauth_options_set_clock_offset(options_, take<int64_t>(input))); break;
      case 7: {
        const auto degrees = take<std::array<double, 2>>(input);
        succeeds(v2xauth_options_set_position(options_, degrees[0], degrees[1]));
        break;
      }
      default: {
        const auto window = take<std::array<int64_t, 2>>(input);
        succeeds(v2xauth_options_set_freshness(options_, take<uint32_t>(input), window[0], window[1]));
      }
    }
  }

 private:
  v2xauth_verifier* verifier() {
    require(verifier_ != nullptr || succeeds(v2xauth_verifier_new(options_, &verifier_)),
            "options that were accepted make a verifier");
    return verifier_;
  }

  /// Adds one file to those that are trusted.
  void trust(ByteView file) {
    files_.push_back({file.data(), file.size()});
    if (!succeeds(v2xauth_verifier_trust_bytes(verifier(), files_.data(), nullptr, files_.size())))
      files_.pop_back();
    for (size_t i = 0; const char* const warning = v2xauth_verifier_warning(verifier(), i); ++i)
      require(std::strlen(warning) > 0, "a warning has words");
  }

  void verify(ByteView input) {
    const auto time = take<int64_t>(input);
    const auto framing = take<int32_t>(input);
    const v2xauth_frame frame{.bytes = {input.data(), input.size()}, .framing = framing};
    v2xauth_records* records = nullptr;
    const bool splits = time % 2 != 0;
    require(succeeds(v2xauth_verifier_set_splitting(verifier(), splits)), "splitting can be chosen");
    if (!succeeds(v2xauth_verify(verifier(), &frame, 1, time, &records))) return;
    size_t count = 0;
    for (; const v2xauth_record* const record = v2xauth_records_at(records, count); ++count) {
      require(v2xauth_outcome_name(record->outcome) != nullptr && record->frame_index == 0,
              "a record has an outcome, and names its frame");
      require(record->outcome == V2XAUTH_VERIFIED ? std::strcmp(record->signature, "valid") == 0
                                                  : std::strlen(record->detail) > 0,
              "a record has a good signature or a reason");
    }
    require(count == 1 || (splits && count > 1), "a frame that is not split gets one record");
    v2xauth_records_free(records);
  }

  static void sign(ByteView input) {
    v2xauth_signer* signer = nullptr;
    require(succeeds(v2xauth_signer_new(site_file("signing/unit.key").c_str(),
                                        site_file("signing/unit.oer").c_str(), nullptr, &signer)),
            "the site's key can be read");
    const uint8_t flags = take_choice(input);
    v2xauth_message message{.psid = take_choice(input),
                            .has_headers = (flags & 1) != 0,
                            .has_position = (flags & 2) != 0,
                            .latitude = take<double>(input),
                            .longitude = take<double>(input),
                            .elevation = take<double>(input),
                            .expiry_time = take<int64_t>(input),
                            .radius = take<uint32_t>(input),
                            .content_check = (flags & 4) != 0 ? "off" : nullptr};
    const int64_t time = (flags & 8) != 0 ? take<int64_t>(input) : V2XAUTH_NOW;
    message.payload = {input.data(), input.size()};
    v2xauth_bytes packet{};
    if (succeeds(v2xauth_sign(signer, &message, time, &packet)))
      require(packet.size > input.size(), "a packet is longer than its payload");
    v2xauth_signer_free(signer);
  }

  v2xauth_options* options_ = nullptr;
  v2xauth_verifier* verifier_ = nullptr;
  std::vector<v2xauth_bytes> files_;
};

}  // namespace

void library(ByteView input) {
  const std::vector<Bytes> calls = parts_of(input);
  Caller caller;
  for (const Bytes& call : calls) caller.call(call);
}

}  // namespace v2xauth::fuzz
