#include "crypto/search/search.hpp"

#include <endian.h>

#include "crypto/hash/hash.hpp"

namespace v2xauth::crypto::search {
namespace {

class OpenSslSearcher final : public Searcher {
 public:
  std::string description() const override { return "OpenSSL"; }

  std::optional<uint32_t> find(const Puzzle& puzzle, const Modifier& first, uint32_t count) override {
    Bytes message(first.begin(), first.end());
    append(message, puzzle.rest);
    const uint32_t start = last_word(first);
    for (uint32_t step = 0; step < count; ++step) {
      const uint32_t counter = htobe32(start + step);
      std::memcpy(&message[first.size() - sizeof counter], &counter, sizeof counter);
      if ((big_endian(digest_of(puzzle.algorithm, message).view().first(4)) & puzzle.mask()) == 0)
        return step;
    }
    return std::nullopt;
  }
};

}  // namespace

std::unique_ptr<Searcher> make_openssl_searcher() { return std::make_unique<OpenSslSearcher>(); }

}  // namespace v2xauth::crypto::search
