#include "gpu/keyed/devices.hpp"

#include <algorithm>
#include <numeric>

#include "gpu/keyed/verifier.hpp"

namespace v2xauth::gpu {
namespace {

namespace dkema = crypto::dkema;
namespace rsa = crypto::rsa;

constexpr size_t key_place = HASH_CONSTANT_DIGITS;

/// Runs the signing kernels on a device, and throws Error unless every job is answered as valid.
class SigningBench : public DeviceBench {
 public:
  using DeviceBench::DeviceBench;

  size_t most_jobs() const { return bench_->sizes().jobs; }

  /// Passes the numbers through the kernels, as many at a time as fit.
  template <class Pack, class Launch>
  void transform(std::span<rsa::Number> numbers, size_t digits, const Pack& pack, const Launch& launch) {
    for (size_t done = 0; done < numbers.size(); done += most_jobs()) {
      const size_t count = std::min(most_jobs(), numbers.size() - done);
      bench_->begin(count);
      for (size_t i = 0; i < count; ++i) {
        pack(bench_->job(i), done + i);
        bench_->put_number(i, numbers[done + i], digits);
      }
      bench_->send(bench_->sizes().words_per_job, digits * count);
      launch(count);
      bench_->fetch_data(digits * count);
      finish(count);
      for (size_t i = 0; i < count; ++i) bench_->get_number(i, numbers[done + i], digits);
      explicit_bzero(bench_->data().data(), digits * count * sizeof(Number));
    }
  }

  void finish(size_t count) {
    bench_->finish();
    // A full launch of roots is seconds of work for a small GPU, and no message has a deadline here.
    bench_->set_time_limit(std::max(usual_time_limit(info()), std::chrono::seconds(15)));
    for (size_t i = 0; i < count; ++i) {
      if (bench_->verdict(i) != crypto::Verdict::valid) throw Error("the device left out a step");
    }
  }
};

class DeviceRootTaker final : public crypto::RootTaker {
 public:
  DeviceRootTaker(const std::shared_ptr<Device>& device, const rsa::Modulus& modulus,
                  const crypto::PrimeParts& primes)
      : digits_(digits_of(modulus)), station_(device, sizes_for(device->info().is_gpu ? 2048 : 4)) {
    const size_t limbs = modulus.limbs();
    size_t place = station_->store_key(key_place, std::span(modulus.value()).first(limbs));
    for (const crypto::PrimePart& part : primes) {
      place = station_->store_key(place, std::span(part.weight).first(limbs));
      for (const rsa::Number* half : {&part.prime, &part.r_squared, &part.r_cubed, &part.exponent})
        place = station_->store_key(place, std::span(*half).first(limbs / 2));
    }
  }

  size_t best_batch() const override { return station_.most_jobs(); }

  void take_roots(std::span<rsa::Number> numbers) override {
    station_.transform(
        numbers, digits_, [](Words job, size_t) { WORD(job, RAPID_KEY) = key_place; },
        [&](size_t count) {
          station_->launch(Kernel::rapid_half_roots, digits_, count, 2);
          station_->launch(Kernel::rapid_join_roots, digits_, count);
        });
  }

 private:
  Workbench::Sizes sizes_for(size_t jobs) const {
    return {.jobs = jobs,
            .words_per_job = RAPID_KEY + 1,
            .keys = key_place + 7 * digits_,
            .data = jobs * digits_,
            .scratch = jobs * digits_ * ROOT_SCRATCH};
  }

  size_t digits_;
  SigningBench station_;
};

class DeviceMultiplier final : public crypto::RootMultiplier {
 public:
  DeviceMultiplier(std::shared_ptr<Device> device, const crypto::RapidKey& key)
      : digits_(digits_of(key.modulus())),
        positions_(key.positions()),
        station_(std::move(device), {.jobs = most_jobs,
                                     .words_per_job = RAPID_TOKEN_BLOCK,
                                     .keys = key_place + (2 + key.entry_count()) * digits_,
                                     .data = most_jobs * digits_,
                                     .scratch = most_jobs * digits_ * RAPID_SCRATCH}) {
    const size_t limbs = key.modulus().limbs();
    const rsa::Number correction = signing_correction(key);
    station_->store_key(key_place, std::span(key.modulus().value()).first(limbs));
    station_->store_key(key_place + digits_, std::span(correction).first(limbs));
  }

  void use_table(std::span<const uint64_t> roots) override {
    station_->store_key(key_place + 2 * digits_, roots);
  }

  void multiply(std::span<rsa::Number> numbers, std::span<const crypto::RapidEntries> entries) override {
    station_.transform(
        numbers, digits_, [&](Words job, size_t i) { pack_entries(job, key_place, positions_, entries[i]); },
        [&](size_t count) { station_->launch(Kernel::rapid_multiply, digits_, count); });
  }

 private:
  static constexpr size_t most_jobs = 4096;

  size_t digits_;
  size_t positions_;
  SigningBench station_;
};

class DeviceAbsorber final : public dkema::Absorber {
 public:
  explicit DeviceAbsorber(const std::shared_ptr<Device>& device)
      : side_(device->info().is_gpu ? 128 : 8),
        station_(device, {.jobs = 1,
                          .words_per_job = PART_WORDS,
                          .keys = key_place,
                          .data = most_blocks,
                          .scratch = side_ * side_}) {
    check_against_the_cpu();
  }

  void add(const dkema::Tables& tables, uint64_t offset, ByteView part, dkema::Sum& sum) override {
    constexpr size_t most_bytes = most_blocks * dkema::block_bytes;
    for (size_t done = 0; done < part.size(); done += most_bytes)
      add_piece(tables, offset + done, part.subspan(done, std::min(most_bytes, part.size() - done)), sum);
  }

 private:
  static constexpr size_t most_blocks = size_t{1} << 17;

  /// The side_ * side_ partial sums are reduced to one row, and the row to one sum. Each reduction adds one
  /// to the answer, which is therefore ANSWER_VALID only if all three launches ran.
  void add_piece(const dkema::Tables& tables, uint64_t offset, ByteView piece, dkema::Sum& sum) {
    static_assert(ANSWER_VALID == 2 && sizeof(Number) == dkema::block_bytes);
    const size_t blocks = (piece.size() + dkema::block_bytes - 1) / dkema::block_bytes;
    station_->begin(1);
    const Words job = station_->job(0);
    WORD(job, PART_BLOCKS) = static_cast<u32>(blocks);
    set_long_word(job, PART_FIRST_BLOCK, offset / dkema::block_bytes);
    std::ranges::copy(tables.substitution, &WORD(job, PART_TABLES));
    for (u32 i = 0; i < tables.key_words.size(); ++i)
      set_long_word(job, PART_TABLES + 256 + 2 * i, tables.key_words[i]);
    const std::span<uint8_t> padded = station_->data().first(blocks * dkema::block_bytes);
    std::fill(std::ranges::copy(piece, padded.begin()).out, padded.end(), 0);

    station_->send(PART_WORDS, blocks);
    station_->launch(Kernel::dkema_absorb, 0, side_ * side_);
    station_->launch(Kernel::dkema_reduce, side_, side_);
    station_->launch(Kernel::dkema_reduce, side_, 1);
    station_->fetch_scratch(1);
    station_.finish(1);
    for (size_t j = 0; j < sum.size(); ++j) sum[j] ^= little_endian(padded.subspan(8 * j, 8));
  }

  /// A device that skipped part of its input would accept a changed file, if it had also signed the file.
  void check_against_the_cpu() {
    constexpr uint64_t offset = uint64_t{1} << 40;
    const dkema::Tables tables = tables_for(dkema::Key({}), {});
    Bytes message(2 * side_ * side_ * dkema::block_bytes + 5);
    std::iota(message.begin(), message.end(), 0);
    dkema::Sum difference{};
    absorb(tables, offset, message, difference);
    add_piece(tables, offset, message, difference);
    if (difference != dkema::Sum{}) throw Error("the device fails its self-test for DKEMA");
  }

  size_t side_;
  SigningBench station_;
};

class OpeningDevice final : public crypto::SigningDevice {
 public:
  explicit OpeningDevice(std::function<std::shared_ptr<Device>()> open) : open_(std::move(open)) {}

  std::unique_ptr<crypto::RootTaker> make_root_taker(const rsa::Modulus& modulus,
                                                     const crypto::PrimeParts& primes) override {
    return std::make_unique<DeviceRootTaker>(open_(), modulus, primes);
  }
  std::unique_ptr<crypto::RootMultiplier> make_multiplier(const crypto::RapidKey& key) override {
    return std::make_unique<DeviceMultiplier>(open_(), key);
  }
  std::unique_ptr<dkema::Absorber> make_absorber() override {
    return std::make_unique<DeviceAbsorber>(open_());
  }

 private:
  std::function<std::shared_ptr<Device>()> open_;
};

}  // namespace

std::shared_ptr<crypto::SigningDevice> make_signing_device(std::function<std::shared_ptr<Device>()> open) {
  return std::make_shared<OpeningDevice>(std::move(open));
}

}  // namespace v2xauth::gpu
