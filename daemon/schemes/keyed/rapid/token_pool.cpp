#include "schemes/keyed/rapid/token_pool.hpp"

#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "base/error.hpp"

namespace v2xauth::keyed {

struct TokenPool::Shared {
  std::mutex mutex;
  std::condition_variable has_tokens;
  std::condition_variable is_low;
  size_t first = 0;
  size_t ready = 0;
  bool is_stopping = false;
  std::optional<std::string> failure;
  std::thread refiller;
};

TokenPool::TokenPool(Maker make, size_t capacity)
    : make_(std::move(make)),
      owner_(sizeof(pid_t), false),
      memory_(capacity * sizeof(Token), false),
      tokens_(memory_.as<Token>()),
      shared_(std::make_unique<Shared>()) {
  owner_.keep_private();
  memory_.keep_private();
  owner_.as<pid_t>()[0] = getpid();
  shared_->refiller = std::thread([this] { refill(); });
}

TokenPool::~TokenPool() {
  if (is_in_forked_child()) {
    // The thread is not in this process, and may have held the mutex.
    [[maybe_unused]] const Shared* const left_alone = shared_.release();
  } else {
    std::unique_lock lock(shared_->mutex);
    shared_->is_stopping = true;
    lock.unlock();
    shared_->is_low.notify_one();
    shared_->refiller.join();
  }
  explicit_bzero(tokens_.data(), tokens_.size_bytes());
}

/// The page reads as zero in a forked child, even one that has the same PID in another PID namespace.
bool TokenPool::is_in_forked_child() const { return owner_.as<pid_t>()[0] != getpid(); }

Secret<Token> TokenPool::take() {
  if (is_in_forked_child()) throw Error("a forked process must open the key again, to get tokens of its own");
  Shared& shared = *shared_;
  std::unique_lock lock(shared.mutex);
  shared.has_tokens.wait(lock, [&] { return shared.ready > 0 || shared.failure; });
  if (shared.ready == 0) throw Error("cannot make tokens: " + shared.failure.value());
  Token& oldest = tokens_[shared.first];
  const Secret<Token> token = oldest;
  explicit_bzero(&oldest, sizeof oldest);
  shared.first = (shared.first + 1) % tokens_.size();
  if (--shared.ready == tokens_.size() / 2) shared.is_low.notify_one();
  return token;
}

size_t TokenPool::size() const {
  if (is_in_forked_child()) return 0;
  const std::scoped_lock lock(shared_->mutex);
  return shared_->ready;
}

void TokenPool::refill() {
  Shared& shared = *shared_;
  std::unique_lock lock(shared.mutex);
  while (!shared.is_stopping && !shared.failure) {
    if (shared.ready == tokens_.size()) {
      shared.is_low.wait(lock, [&] { return shared.is_stopping || shared.ready <= tokens_.size() / 2; });
      continue;
    }
    const size_t next = (shared.first + shared.ready) % tokens_.size();
    const std::span<Token> room = tokens_.subspan(next, tokens_.size() - std::max(next, shared.ready));
    lock.unlock();
    try {
      const size_t made = make_(room);
      lock.lock();
      shared.ready += made;
    } catch (const std::exception& error) {
      lock.lock();
      shared.failure = error.what();
    }
    shared.has_tokens.notify_all();
  }
}

}  // namespace v2xauth::keyed
