#include "base/memory/page_buffer.hpp"
#include "crypto/ec/engine.hpp"
#include "crypto/hash/hash.hpp"
#include "crypto/openssl/signing_key.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

TEST_CASE("tables that are built side by side equal those that plain C++ builds one by one") {
  const Curve curve = GENERATE(Curve::nist_p256, Curve::brainpool_p256r1);
  constexpr crypto::ec::TableShape shape{4};
  const crypto::PublicKey issuer = crypto::SigningKey::generate(curve).compressed_key();
  const auto plain = crypto::ec::make_portable_engine(curve);
  for (const crypto::Instructions instructions : crypto::this_processor().instructions) {
    const auto engine = crypto::ec::make_engine(curve, instructions);
    for (size_t count = 1; count <= engine->tables_at_once(); ++count) {
      // None of the keys is implicit, every second one, or all.
      for (const size_t implicit_every : {9, 2, 1}) {
        CAPTURE(name_of(instructions), count, implicit_every);
        const PageBuffer memory(2 * count * shape.bytes(), false);
        const std::span<uint8_t> bytes = memory.as<uint8_t>();
        std::vector<crypto::EcdsaJob> keys(count);
        std::vector<crypto::ec::Task> tasks;
        for (size_t i = 0; i < count; ++i) {
          crypto::PublicKey& key = keys[i].key = crypto::SigningKey::generate(curve).compressed_key();
          if ((i + 1) % implicit_every == 0) key = crypto::implicit_key(key, crypto::sha256(key.x), issuer);
          tasks.push_back({&keys[i], {&bytes[i * shape.bytes()], shape}, nullptr});
          plain->build_rows(key, {&bytes[(count + i) * shape.bytes()], shape}, 0, shape.rows());
        }
        engine->build_tables(tasks);
        CHECK(same_bytes(bytes.first(bytes.size() / 2), bytes.last(bytes.size() / 2)));
      }
    }
  }
}

}  // namespace
}  // namespace v2xauth::test
