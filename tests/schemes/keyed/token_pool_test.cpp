#include "schemes/keyed/rapid/token_pool.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <set>

#include "base/error.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

using namespace std::chrono_literals;
using keyed::Token;
using keyed::TokenPool;

/// Tokens whose roots count from 1, three at a time.
TokenPool::Maker counting() {
  return [next = uint64_t{0}](std::span<Token> room) mutable {
    const size_t count = std::min<size_t>(3, room.size());
    for (Token& token : room.first(count)) token.root.fill(++next);
    return count;
  };
}

void wait_until_full(const TokenPool& pool, size_t capacity) {
  for (int turn = 0; pool.size() < capacity; ++turn) {
    REQUIRE(turn < 60'000);
    std::this_thread::sleep_for(1ms);
  }
}

TEST_CASE("the pool holds 4096 tokens and fills again once half are used") {
  TokenPool pool(counting());
  wait_until_full(pool, 4096);
  for (int i = 0; i < 2047; ++i) pool.take();
  CHECK(pool.size() == 2049);
  CHECK(pool.take().root[0] == 2048);
  wait_until_full(pool, 4096);
  CHECK(pool.size() == 4096);
}

TEST_CASE("no two threads get the same token") {
  TokenPool pool(counting(), 16);
  const auto take_many = [&] {
    std::vector<uint64_t> taken;
    for (int i = 0; i < 5000; ++i) {
      const Token token = pool.take();
      taken.push_back(token.root.front() == token.root.back() ? token.root[0] : 0);
    }
    return taken;
  };
  std::array<std::future<std::vector<uint64_t>>, 4> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, take_many);
  std::set<uint64_t> all;
  for (auto& thread : threads) {
    for (const uint64_t token : thread.get()) all.insert(token);
  }
  CHECK(all.size() == 20000);
  CHECK(*all.begin() == 1);
}

TEST_CASE("an empty pool makes the signer wait") {
  std::promise<void> permission;
  TokenPool pool([allowed = permission.get_future().share(), make = counting()](std::span<Token> room) {
    allowed.wait();
    return make(room);
  });
  auto taking = std::async(std::launch::async, [&] { return pool.take().root[0]; });
  CHECK(taking.wait_for(50ms) == std::future_status::timeout);
  permission.set_value();
  CHECK(taking.get() == 1);
}

TEST_CASE("a pool that cannot be filled gives what it has and then the reason") {
  TokenPool pool([make = counting(), calls = 0](std::span<Token> room) mutable {
    const size_t count = make(room);
    if (++calls > 1) throw Error("no luck");
    return count;
  });
  for (uint64_t i = 1; i <= 3; ++i) CHECK(pool.take().root[0] == i);
  CHECK_THROWS_WITH(pool.take(), mentions("no luck"));
}

TEST_CASE("a forked child gets no token and the parent keeps them all") {
  auto pool = std::make_unique<TokenPool>(counting(), 8);
  wait_until_full(*pool, 8);
  const pid_t child = fork();
  if (child == 0) {
    try {
      pool->take();
    } catch (const Error&) {
      pool.reset();
      _exit(0);
    }
    _exit(1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(pool->take().root[0] == 1);
}

}  // namespace
}  // namespace v2xauth::test
