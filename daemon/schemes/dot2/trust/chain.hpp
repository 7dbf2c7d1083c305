#pragma once

#include "base/limits.hpp"
#include "schemes/dot2/trust/certificate.hpp"

namespace v2xauth::dot2 {

/// A certificate chain, from the signer upwards. It does not own the certificates.
class Chain {
 public:
  Chain() = default;

  /// Follows each certificate's `issuer` for as long as it is set.
  explicit Chain(Certificate& lowest) {
    for (Certificate* link = &lowest; link != nullptr && !is_full(); link = link->issuer.get()) add(*link);
  }

  void add(Certificate& issuer) { links_.at(size_++) = &issuer; }
  bool is_full() const { return size_ == links_.size(); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Certificate& operator[](size_t depth) const { return *links_[depth]; }
  Certificate& top() const { return *links_[size_ - 1]; }
  auto begin() const { return links_.begin(); }
  auto end() const { return links_.begin() + size_; }

  /// Returns the certificates whose signatures can be checked: all, except a top that is not an anchor.
  std::span<Certificate* const> signed_links() const {
    return {begin(), top().is_anchor ? end() : end() - 1};
  }

 private:
  std::array<Certificate*, limits::chain_length> links_{};
  size_t size_ = 0;
};

}  // namespace v2xauth::dot2
