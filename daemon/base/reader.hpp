#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "base/outcome.hpp"

namespace v2xauth {

/// The one bounds-checked cursor over received bytes.
///
/// The first error is kept and empties the input, after which every read gives zero or an empty view. A
/// parser can therefore read straight through, and its caller checks ok() once. Only a loop over a count from
/// the wire needs to test ok() itself.
class Reader {
 public:
  explicit Reader(ByteView bytes, const char* part = "packet") : rest_(bytes), part_(part) {}

  [[gnu::always_inline]] ByteView take(uint64_t count) {
    if (count > rest_.size()) [[unlikely]] {
      malformed("cut short");
      return {};
    }
    const ByteView taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  void skip(uint64_t count) { take(count); }
  uint8_t u8() { return static_cast<uint8_t>(big_endian(take(1))); }
  uint16_t u16() { return static_cast<uint16_t>(big_endian(take(2))); }
  uint32_t u32() { return static_cast<uint32_t>(big_endian(take(4))); }
  uint64_t u64() { return big_endian(take(8)); }

  ByteView rest() const { return rest_; }
  /// What has been read since rest() returned `mark`.
  ByteView since(ByteView mark) const { return mark.first(mark.size() - rest_.size()); }

  /// Runs `read` on the next `count` bytes alone, all of which it must use.
  template <class Read>
  void within(uint64_t count, const Read& read) {
    const ByteView inside = take(count);
    const ByteView after = rest_;
    rest_ = inside;
    read();
    if (!rest_.empty()) malformed("a field is longer than its content");
    if (ok()) rest_ = after;
  }

  /// Names the structure being parsed, for the message of any later error.
  void entering(const char* part) {
    if (ok()) part_ = part;
  }
  [[gnu::cold, gnu::noinline]] void malformed(const char* problem) { refuse(Outcome::malformed, problem); }
  void unsupported(const char* problem) { refuse(Outcome::unsupported, problem); }
  void refuse(Outcome outcome, const char* problem) {
    if (!ok()) return;
    outcome_ = outcome;
    problem_ = problem;
    rest_ = {};
  }

  bool ok() const { return problem_ == nullptr; }
  bool has_refused_as(Outcome outcome) const { return !ok() && outcome_ == outcome; }
  std::optional<Refusal> refusal() const {
    if (ok()) return std::nullopt;
    std::optional<Refusal> refusal = Refusal{outcome_, {}};
    ((refusal->detail += part_) += ": ") += problem_;
    return refusal;
  }

 private:
  ByteView rest_;
  const char* part_;
  const char* problem_ = nullptr;
  Outcome outcome_ = Outcome::malformed;
};

}  // namespace v2xauth
