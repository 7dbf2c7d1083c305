#include "gpu/keyed/verifier.hpp"

#include <algorithm>
#include <bit>

#include "base/limits.hpp"

namespace v2xauth::gpu {
namespace {

using crypto::DkemaJob;
using crypto::HmacJob;
using crypto::RapidJob;
using crypto::RsaJob;
using crypto::Verdict;
namespace sha = crypto::sha;

constexpr size_t most_digits = sizeof(crypto::rsa::Number) / sizeof(Number);

static_assert(RAPID_SQUARINGS == crypto::rsa::squarings &&
              RAPID_COUNTER_BYTE == crypto::RapidKey::counter_place);
static_assert(RAPID_TOKEN_BLOCK - RAPID_ENTRIES == crypto::most_rapid_positions);
static_assert(DKEMA_SETUP_BYTES == sizeof(crypto::dkema::setup_message({})));
static_assert(DKEMA_FINAL_BYTES == sizeof(crypto::dkema::final_message({}, 0, {})) &&
              DKEMA_FINAL_BYTES % 4 == 1);

Workbench::Sizes sizes_for(const KeyedOptions& options, size_t jobs) {
  // Room for the keys' moduli and corrections, and the self-test's keys.
  constexpr size_t beside_tables = 2 * most_digits * limits::keys + 1024;
  // An RSA-2048 job has three numbers.
  constexpr size_t usual_message_bytes = 768;
  constexpr size_t longest_message_bytes = size_t{1} << 17;
  return {.jobs = jobs,
          .words_per_job = std::max<size_t>(RAPID_WORDS, DKEMA_WORDS),
          .keys = options.key_table_bytes / sizeof(Number) + beside_tables,
          .data = std::max(longest_message_bytes, jobs * usual_message_bytes) / sizeof(Number),
          .scratch = jobs * std::max<size_t>({RAPID_SCRATCH * most_digits,
                                              RSA_SCRATCH * sizeof(crypto::rsa::Limbs) / sizeof(Number),
                                              DKEMA_SCRATCH_WORDS / 8})};
}

void pack_big_endian(Words job, size_t first, ByteView bytes) {
  for (size_t i = 0; i < bytes.size() / 4; ++i)
    WORD(job, first + i) = static_cast<u32>(big_endian(bytes.subspan(4 * i, 4)));
}

void pack_hmac(Words job, const crypto::HmacKey& key, const Bytes32& expected, size_t expected_bytes) {
  for (size_t i = 0; i < key.inner.size(); ++i) {
    WORD(job, MAC_INNER_STATE + i) = key.inner[i];
    WORD(job, MAC_OUTER_STATE + i) = key.outer[i];
  }
  pack_big_endian(job, MAC_EXPECTED, expected);
  WORD(job, MAC_EXPECTED_BYTES) = static_cast<u32>(expected_bytes);
}

size_t digits_for(const HmacJob& job) {
  return sha::padded_size(job.head_size + job.data.size()) / sizeof(Number);
}
size_t digits_for(const DkemaJob& job) { return (job.data.size() + sizeof(Number) - 1) / sizeof(Number); }

void pack(const HmacJob& job, Words words, std::span<uint8_t> message) {
  sha::write_padded(message.data(), job.head_bytes(), job.data, 1);
  WORD(words, MAC_BLOCKS) = static_cast<u32>(message.size() / sha::block_bytes);
  pack_hmac(words, *job.key, job.tag, job.tag_size);
}

void pack(const DkemaJob& job, Words words, std::span<uint8_t> message) {
  std::fill(std::ranges::copy(job.data, message.begin()).out, message.end(), 0);
  WORD(words, MAC_BLOCKS) = static_cast<u32>(message.size() / sizeof(Number));
  pack_hmac(words, job.key->sha256, job.tag, job.tag.size());
  for (u32 i = 0; i < job.key->sha512_inner.size(); ++i) {
    set_long_word(words, DKEMA_INNER_STATE + 2 * i, job.key->sha512_inner[i]);
    set_long_word(words, DKEMA_OUTER_STATE + 2 * i, job.key->sha512_outer[i]);
  }
  const auto setup = crypto::sha512::second_block(crypto::dkema::setup_message(job.nonce));
  pack_big_endian(words, DKEMA_SETUP, ByteView(setup).first(sizeof(u32) * (DKEMA_FINAL_BLOCK - DKEMA_SETUP)));
  std::array<uint8_t, sha::padded_size(DKEMA_FINAL_BYTES)> final_blocks{};
  sha::write_padded(final_blocks.data(), crypto::dkema::final_message(job.nonce, job.data.size(), {}), {}, 1);
  pack_big_endian(words, DKEMA_FINAL_BLOCK, ByteView(final_blocks).first(sha::block_bytes));
}

}  // namespace

void pack_entries(Words job, size_t key_place, size_t positions, const crypto::RapidEntries& entries) {
  WORD(job, RAPID_KEY) = static_cast<u32>(key_place);
  WORD(job, RAPID_POSITIONS) = static_cast<u32>(positions);
  for (size_t position = 0; position < positions; ++position)
    WORD(job, RAPID_ENTRIES + position) = entries[position];
}

DeviceKeyedVerifier::DeviceKeyedVerifier(Device& device, const KeyedOptions& options, size_t jobs_per_launch,
                                         std::chrono::milliseconds time_limit)
    : bench_(device, sizes_for(options, jobs_per_launch), time_limit), options_(options) {}

bool DeviceKeyedVerifier::make_resident(const Key& key) {
  if (places_.contains(key)) return true;
  const size_t limbs = key->modulus().limbs();
  if (next_place_ + (2 + key->entry_count()) * digits_of(key->modulus()) > bench_.sizes().keys) return false;
  places_.emplace(key, next_place_);
  next_place_ = bench_.store_key(next_place_, std::span(key->modulus().value()).first(limbs));
  next_place_ = bench_.store_key(next_place_, std::span(key->form().correction).first(limbs));
  next_place_ = bench_.store_key(next_place_, key->table());
  return true;
}

void DeviceKeyedVerifier::verify(std::span<const RapidJob> jobs, std::span<Verdict> verdicts) {
  for (const size_t bits : crypto::rsa::key_bits) {
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (jobs[i].key->modulus().bits() != bits) continue;
      if (!make_resident(jobs[i].key)) {
        launch_rapid(jobs, verdicts);
        places_.clear();
        next_place_ = HASH_CONSTANT_DIGITS;
        if (!make_resident(jobs[i].key)) throw Error("a key does not fit the device's memory");
      }
      chosen_.push_back(i);
      if (chosen_.size() == bench_.sizes().jobs) launch_rapid(jobs, verdicts);
    }
    launch_rapid(jobs, verdicts);
  }
}

void DeviceKeyedVerifier::launch_rapid(std::span<const RapidJob> jobs, std::span<Verdict> verdicts) {
  if (chosen_.empty()) return;
  const size_t digits = digits_of(jobs[chosen_[0]].key->modulus());
  bench_.begin(chosen_.size());
  for (size_t i = 0; i < chosen_.size(); ++i) {
    const RapidJob& job = jobs[chosen_[i]];
    pack_entries(bench_.job(i), places_.at(job.key), job.key->positions(), job.entries);
    pack_big_endian(bench_.job(i), RAPID_TOKEN_BLOCK, job.key->block_of(job.token));
    bench_.put_number(i, crypto::rsa::from_big_endian(job.data), digits);
  }
  bench_.send(RAPID_WORDS, digits * chosen_.size());
  bench_.launch(Kernel::rapid_verify, digits, chosen_.size());
  collect(verdicts);
}

void DeviceKeyedVerifier::collect(std::span<Verdict> verdicts) {
  bench_.finish();
  for (size_t i = 0; i < chosen_.size(); ++i) verdicts[chosen_[i]] = bench_.verdict(i);
  chosen_.clear();
}

void DeviceKeyedVerifier::verify(std::span<const RsaJob> jobs, std::span<Verdict> verdicts) {
  for (size_t width = 0; width < crypto::rsa::widths.size(); ++width) {
    const size_t digits = crypto::rsa::widths[width] / (8 * sizeof(Number));
    const size_t most = std::min(bench_.sizes().jobs, bench_.sizes().data / (3 * digits));
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (crypto::rsa::width_index(jobs[i]) == width) chosen_.push_back(i);
      if (chosen_.size() == most) launch_rsa(jobs, verdicts, digits);
    }
    launch_rsa(jobs, verdicts, digits);
  }
}

void DeviceKeyedVerifier::launch_rsa(std::span<const RsaJob> jobs, std::span<Verdict> verdicts,
                                     size_t digits) {
  if (chosen_.empty()) return;
  bench_.begin(chosen_.size());
  for (size_t i = 0; i < chosen_.size(); ++i) {
    const RsaJob& job = jobs[chosen_[i]];
    WORD(bench_.job(i), RSA_MODULUS_BITS) =
        static_cast<u32>(8 * job.modulus().size() - std::countl_zero(job.modulus()[0]));
    WORD(bench_.job(i), RSA_EXPONENT) = job.exponent;
    WORD(bench_.job(i), RSA_EXPONENT_BITS) = std::bit_width(job.exponent);
    const crypto::rsa::Operands operands(job);
    bench_.put_number(i, operands.modulus, digits);
    bench_.put_number(i, operands.signature, digits, digits);
    bench_.put_number(i, operands.expected, digits, 2 * digits);
  }
  bench_.send(RSA_WORDS, 3 * digits * chosen_.size());
  bench_.launch(Kernel::rsa_verify, digits, chosen_.size());
  collect(verdicts);
}

template <class Job>
void DeviceKeyedVerifier::verify_macs(std::span<const Job> jobs, std::span<Verdict> verdicts, Kernel kernel,
                                      size_t words) {
  while (!jobs.empty()) {
    size_t count = 0;
    for (size_t digits = 0; count < std::min(jobs.size(), bench_.sizes().jobs); ++count) {
      digits += digits_for(jobs[count]);
      if (digits > bench_.sizes().data) break;
    }
    if (count == 0) throw Error("a message does not fit the device's memory");
    bench_.begin(count);
    size_t start = 0;
    for (size_t i = 0; i < count; ++i) {
      const size_t digits = digits_for(jobs[i]);
      WORD(bench_.job(i), MAC_START) = static_cast<u32>(start);
      pack(jobs[i], bench_.job(i), bench_.data().subspan(start * sizeof(Number), digits * sizeof(Number)));
      start += digits;
    }
    bench_.send(words, start);
    bench_.launch(kernel, 0, count);
    bench_.finish();
    for (size_t i = 0; i < count; ++i) verdicts[i] = bench_.verdict(i);
    jobs = jobs.subspan(count);
    verdicts = verdicts.subspan(count);
  }
}

void DeviceKeyedVerifier::verify(std::span<const HmacJob> jobs, std::span<Verdict> verdicts) {
  verify_macs(jobs, verdicts, Kernel::hmac_verify, HMAC_WORDS);
}

void DeviceKeyedVerifier::verify(std::span<const DkemaJob> jobs, std::span<Verdict> verdicts) {
  verify_macs(jobs, verdicts, Kernel::dkema_verify, DKEMA_WORDS);
}

}  // namespace v2xauth::gpu
