#include "crypto/table_directory.hpp"

#include <map>

#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

using crypto::TableDirectory;
using crypto::Verdict;
using Size = TableDirectory::Size;

constexpr unsigned to_earn = TableDirectory::signatures_to_earn;
constexpr unsigned to_grow = TableDirectory::signatures_to_grow;

/// Signers from 60,000 on have keys of 384 bits.
std::array<crypto::EcdsaJob, 1> job_of(unsigned signer) {
  return {crypto::EcdsaJob{.key = {.x = {static_cast<uint8_t>(signer), static_cast<uint8_t>(signer >> 8)},
                                   .curve = signer < 60'000 ? Curve::nist_p256 : Curve::nist_p384}}};
}

/// Returns the table that the signer had for its last signature.
Size hear(TableDirectory& directory, unsigned signer, uint64_t times = 1, Verdict verdict = Verdict::valid) {
  std::array<TableDirectory::Slot, 1> slot{};
  while (times-- > 0) {
    directory.acquire(job_of(signer), slot);
    directory.release(job_of(signer), slot, std::array{verdict});
  }
  return slot[0].size;
}

size_t build_all(TableDirectory& directory) {
  size_t built = 0;
  for (; const auto assignment = directory.next_to_build(); ++built) directory.publish(*assignment);
  return built;
}

/// Returns how many tables were built.
size_t take_turns(TableDirectory& directory, unsigned signers, int rounds) {
  size_t built = 0;
  for (int round = 0; round < rounds; ++round) {
    for (unsigned signer = 0; signer < signers; ++signer) hear(directory, signer);
    built += build_all(directory);
  }
  return built;
}

TEST_CASE("only good signatures earn a table and it is used once it is built") {
  TableDirectory directory(4, true);
  hear(directory, 1, 100, Verdict::invalid);
  hear(directory, 1, to_earn - 1);
  CHECK(build_all(directory) == 0);
  hear(directory, 1);
  const auto assignment = directory.next_to_build();
  CHECK(hear(directory, 1, to_earn) == Size::none);
  directory.publish(assignment.value());
  CHECK(hear(directory, 1) == Size::small);
  CHECK(build_all(directory) == 0);
}

TEST_CASE("only the first keys have a head start, and it takes a good signature") {
  TableDirectory directory(4, true, 5);
  for (unsigned signer = 100; signer < 110; ++signer) hear(directory, signer, 1, Verdict::invalid);
  hear(directory, 60'000);  // Its table could only be a large one.
  CHECK(build_all(directory) == 0);
  CHECK(take_turns(directory, 9, 1) == 5);
  CHECK(take_turns(directory, 9, to_earn - 2) == 0);
  CHECK(take_turns(directory, 9, 1) == 4);
}

TEST_CASE("a job whose key nobody vouches for neither earns nor uses a table") {
  TableDirectory directory(4, true);
  std::array jobs = job_of(0);
  jobs[0].has_trusted_key = false;
  std::array<TableDirectory::Slot, 1> slot{};
  for (unsigned i = 0; i < to_grow; ++i) directory.release(jobs, slot, std::array{Verdict::valid});
  CHECK(build_all(directory) == 0);
  take_turns(directory, 1, to_earn);
  directory.acquire(jobs, slot);
  CHECK(slot[0].size == Size::none);
}

TEST_CASE("a job that awaits trust earns and uses a table only once a trusted job has brought its key") {
  TableDirectory directory(4, true);
  std::array jobs = job_of(0);
  jobs[0].has_trusted_key = false;
  jobs[0].awaits_trust = true;
  std::array<TableDirectory::Slot, 1> slot{};
  for (unsigned i = 0; i < to_grow; ++i) directory.release(jobs, slot, std::array{Verdict::valid});
  CHECK(build_all(directory) == 0);
  hear(directory, 0);
  for (unsigned i = 1; i < to_earn; ++i) directory.release(jobs, slot, std::array{Verdict::valid});
  CHECK(build_all(directory) == 1);
  directory.acquire(jobs, slot);
  CHECK(slot[0].size == Size::small);
}

TEST_CASE("a small table is nobody else's while the large one is built from it") {
  TableDirectory directory(2, true);
  take_turns(directory, 1, to_earn);
  hear(directory, 0, to_grow);
  const TableDirectory::Assignment growth = directory.next_to_build().value();
  REQUIRE(growth.replaced.size == Size::small);
  unsigned signer = 1;
  const auto is_taken_by_others = [&] {
    bool is_taken = false;
    for (const unsigned end = signer + 8000; signer < end; ++signer) {
      hear(directory, signer, to_earn);
      const auto assignment = directory.next_to_build();
      if (!assignment) continue;
      is_taken = is_taken || assignment->slot.cell == growth.replaced.cell;
      directory.publish(*assignment);
    }
    return is_taken;
  };
  CHECK_FALSE(is_taken_by_others());
  directory.publish(growth);
  CHECK(is_taken_by_others());
}

TEST_CASE("a table grows with good signatures and the small one serves meanwhile") {
  TableDirectory directory(2, true);
  take_turns(directory, 1, to_grow - 1);
  CHECK(hear(directory, 0, 100, Verdict::invalid) == Size::small);
  CHECK(build_all(directory) == 0);
  hear(directory, 0);
  const auto assignment = directory.next_to_build();
  CHECK(hear(directory, 0) == Size::small);
  directory.publish(assignment.value());
  CHECK(hear(directory, 0) == Size::large);
}

TEST_CASE("more signers than places do not take tables from each other") {
  TableDirectory large_only(3, false);
  CHECK(take_turns(large_only, 10, 1000) == 3);
  TableDirectory with_small(3, true);
  CHECK(take_turns(with_small, 100, 1000) == 24);
}

TEST_CASE("large tables make way until every signer has a small one") {
  TableDirectory directory(8, true);
  take_turns(directory, 6, 100);
  CHECK(hear(directory, 5) == Size::large);
  take_turns(directory, 60, 100);
  for (unsigned signer = 0; signer < 60; ++signer) CHECK(hear(directory, signer) != Size::none);
  CHECK(take_turns(directory, 60, 1000) == 0);
}

TEST_CASE("a flood of short-lived keys takes no table from an established signer") {
  TableDirectory directory(4, true);
  take_turns(directory, 3, 100);
  for (unsigned stranger = 100; stranger < 3000; ++stranger) {
    hear(directory, stranger, to_earn);
    build_all(directory);
  }
  for (unsigned signer = 0; signer < 3; ++signer) CHECK(hear(directory, signer) == Size::large);
}

TEST_CASE("a silent signer loses its table but not while a batch holds it") {
  TableDirectory directory(1, false);
  take_turns(directory, 1, 100);
  std::array<TableDirectory::Slot, 1> held{};
  directory.acquire(job_of(0), held);
  hear(directory, 1, TableDirectory::established_silence);
  CHECK(build_all(directory) == 0);

  directory.release(job_of(0), held, std::array{Verdict::invalid});
  hear(directory, 2, to_earn);
  CHECK(build_all(directory) == 1);
  CHECK(hear(directory, 2) == Size::large);
  CHECK(hear(directory, 0) == Size::none);
}

TEST_CASE("a key only ever gets cells that hold its own finished table") {
  constexpr size_t blocks = 5;
  TableDirectory directory(blocks, true);
  std::vector<std::pair<crypto::PublicKey, Size>> written(blocks * TableDirectory::cells_per_block);
  const auto cells_of = [&](TableDirectory::Slot slot) {
    const size_t width = slot.size == Size::large ? TableDirectory::cells_per_block : 1;
    REQUIRE(slot.cell % width == 0);
    REQUIRE(slot.cell + width <= written.size());
    return std::span(written).subspan(slot.cell, width);
  };
  std::deque<TableDirectory::Assignment> being_built;
  std::deque<std::pair<unsigned, std::array<TableDirectory::Slot, 1>>> held;
  std::map<Size, int> uses;
  std::mt19937 random(5);
  for (unsigned step = 0; step < 150'000; ++step) {
    const auto signer =
        static_cast<unsigned>(random() % (step / 10'000 % 2 == 0 ? 4 : 50)) + step / 30'000 * 3;
    held.emplace_back(signer % 17 == 1 ? 60'000 + signer : signer, std::array<TableDirectory::Slot, 1>());
    directory.acquire(job_of(held.back().first), held.back().second);
    if (const auto assignment = directory.next_to_build()) {
      std::ranges::fill(cells_of(assignment->slot), std::pair(assignment->key, Size::none));
      being_built.push_back(*assignment);
    }
    if (!being_built.empty() && random() % 40 == 0) {
      for (auto& [key, size] : cells_of(being_built.front().slot)) size = being_built.front().slot.size;
      directory.publish(being_built.front());
      being_built.pop_front();
    }
    if (held.size() < 4) continue;
    const auto& [oldest, slot] = held.front();
    ++uses[slot[0].size];
    const auto is_own = [wanted = std::pair(job_of(oldest)[0].key, slot[0].size)](const auto& cell) {
      return cell == wanted;
    };
    if (slot[0].size != Size::none) REQUIRE(std::ranges::all_of(cells_of(slot[0]), is_own));
    directory.release(job_of(oldest), slot, std::array{Verdict::valid});
    held.pop_front();
  }
  for (const Size size : {Size::none, Size::small, Size::large}) CHECK(uses[size] > 1000);
}

}  // namespace
}  // namespace v2xauth::test
