#pragma once

#include <functional>
#include <memory>

#include "base/handle.hpp"
#include "base/memory/page_buffer.hpp"
#include "base/memory/secret.hpp"
#include "crypto/rsa/rapid_key.hpp"

namespace v2xauth::keyed {

struct Token {
  crypto::RapidToken name;
  crypto::rsa::Number root;
};

/// Hands out each token of Rapid Authentication once, to any number of threads. Two signatures under one
/// token let anyone alter the key's messages, so tokens are never stored, and a forked child gets none.
///
/// A background thread fills the pool, and refills it whenever half of it is used.
class TokenPool : Pinned {
 public:
  static constexpr size_t usual_capacity = 4096;
  /// Fills the span with up to as many tokens as fit, and returns the count. Runs on the pool's thread.
  using Maker = std::function<size_t(std::span<Token>)>;

  explicit TokenPool(Maker make, size_t capacity = usual_capacity);
  ~TokenPool();

  /// Waits while the pool is empty. Throws Error in a forked child, or if no more tokens can be made.
  Secret<Token> take();
  size_t size() const;

 private:
  struct Shared;

  bool is_in_forked_child() const;
  void refill();

  Maker make_;
  PageBuffer owner_;
  PageBuffer memory_;
  /// A ring buffer. Only the pool's thread touches the slots that are not counted as ready.
  std::span<Token> tokens_;
  std::unique_ptr<Shared> shared_;
};

}  // namespace v2xauth::keyed
