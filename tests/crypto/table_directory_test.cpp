#include "crypto/table_directory.hpp"

#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

using crypto::TableDirectory;
using crypto::Verdict;

constexpr unsigned enough = TableDirectory::signatures_to_earn;

std::array<crypto::EcdsaJob, 1> job_of(uint8_t signer) { return {crypto::EcdsaJob{.key = {.x = {signer}}}}; }

/// Returns whether the signer had a table for its last signature.
bool hear(TableDirectory& directory, uint8_t signer, unsigned times = 1, Verdict verdict = Verdict::valid) {
  std::array<TableDirectory::Slot, 1> slot{};
  while (times-- > 0) {
    directory.acquire(job_of(signer), slot);
    directory.release(job_of(signer), slot, std::array{verdict});
  }
  return slot[0] != TableDirectory::no_slot;
}

size_t build_all(TableDirectory& directory) {
  size_t built = 0;
  for (; const auto assignment = directory.next_to_build(); ++built) directory.publish(*assignment);
  return built;
}

TEST_CASE("only good signatures earn a table and it is used once it is built") {
  TableDirectory directory(4);
  hear(directory, 1, 100, Verdict::invalid);
  hear(directory, 1, enough - 1);
  CHECK(build_all(directory) == 0);
  hear(directory, 1);
  const auto assignment = directory.next_to_build();
  CHECK_FALSE(hear(directory, 1, enough));
  directory.publish(assignment.value());
  CHECK(hear(directory, 1));
  CHECK(build_all(directory) == 0);
}

TEST_CASE("more signers than slots do not take tables from each other") {
  TableDirectory directory(3);
  size_t built = 0;
  for (int round = 0; round < 100; ++round) {
    for (uint8_t signer = 0; signer < 10; ++signer) hear(directory, signer);
    built += build_all(directory);
  }
  CHECK(built == 3);
}

TEST_CASE("a silent signer loses its table but not while a batch holds it") {
  TableDirectory directory(1);
  hear(directory, 1, enough);
  build_all(directory);
  std::array<TableDirectory::Slot, 1> held{};
  directory.acquire(job_of(1), held);
  hear(directory, 2, enough);
  CHECK(build_all(directory) == 0);

  directory.release(job_of(1), held, std::array{Verdict::invalid});
  hear(directory, 2, enough);
  CHECK(build_all(directory) == 1);
  CHECK(hear(directory, 2));
  CHECK_FALSE(hear(directory, 1));
}

}  // namespace
}  // namespace v2xauth::test
