#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace v2xauth {

/// The text that explains a refusal. An attacker can cause refusals at will, so a text of usual length is
/// stored inline, without an allocation.
class Detail {
 public:
  Detail() = default;
  Detail(std::string_view text) { *this += text; }
  Detail(const char* text) : Detail(std::string_view(text)) {}
  Detail(const Detail& other) : Detail(other.text()) {}
  Detail& operator=(const Detail& other) {
    if (this == &other) return *this;
    size_ = 0;
    return *this += other;
  }
  ~Detail() = default;

  /// `more` must not be a part of this text.
  Detail& operator+=(std::string_view more) {
    if (size_ + more.size() <= short_.size()) {
      std::copy(more.begin(), more.end(), short_.begin() + size_);
    } else {
      if (size_ == 0) {
        long_.clear();  // g++ 12 takes a copy of no bytes for a read of what is uninitialized.
      } else if (size_ <= short_.size()) {
        long_.assign(short_.data(), size_);
      }
      long_ += more;
    }
    size_ += more.size();
    return *this;
  }

  std::string_view text() const { return {size_ <= short_.size() ? short_.data() : long_.data(), size_}; }
  operator std::string_view() const { return text(); }

 private:
  /// The text is in `short_` if this size fits there, and otherwise in `long_`.
  size_t size_ = 0;
  std::string long_;
  std::array<char, 144> short_;
};

}  // namespace v2xauth
