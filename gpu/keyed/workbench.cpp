#include "gpu/keyed/workbench.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

#include "crypto/hash/sha512.hpp"

namespace v2xauth::gpu {
namespace {

constexpr size_t stream = 0;
constexpr size_t digit_limbs = sizeof(Number) / sizeof(uint64_t);

static_assert(std::endian::native == std::endian::little, "limbs and messages are copied as they lie");

}  // namespace

Workbench::Workbench(Device& device, const Sizes& sizes, std::chrono::milliseconds time_limit)
    : device_(device),
      sizes_(sizes),
      time_limit_(time_limit),
      host_jobs_(static_cast<u32*>(device.allocate_pinned(sizes.jobs * sizes.words_per_job * sizeof(u32)))),
      host_answers_(static_cast<u32*>(device.allocate_pinned(sizes.jobs * sizeof(u32)))),
      host_data_(static_cast<Number*>(device.allocate_pinned(sizes.data * sizeof(Number)))),
      jobs_(device.allocate(sizes.jobs * sizes.words_per_job * sizeof(u32))),
      keys_(device.allocate(sizes.keys * sizeof(Number))),
      answers_(device.allocate(sizes.jobs * sizeof(u32))),
      data_(device.allocate(sizes.data * sizeof(Number))),
      scratch_(device.allocate(sizes.scratch * sizeof(Number))),
      tag_(std::random_device()() * TAG_STEP) {
  std::array<uint64_t, sizeof(HashConstants) / sizeof(uint64_t)> constants{};
  std::ranges::copy(crypto::sha512::initial_hash(),
                    std::ranges::copy(crypto::sha512::round_constants(), constants.begin()).out);
  store_key(0, constants);
}

Workbench::~Workbench() {
  explicit_bzero(host_jobs_, sizes_.jobs * sizes_.words_per_job * sizeof(u32));
  explicit_bzero(host_data_, data().size());
  try {
    if (!is_busy_) wipe_device();
  } catch (const std::exception&) {
    is_busy_ = true;  // A device that has failed cannot be wiped.
  }
}

void Workbench::wipe_device() {
  const auto wipe = [&](Buffer buffer, size_t bytes) {
    for (size_t done = 0; done < bytes; done += data().size())
      device_.upload(stream, buffer, done, host_data_, std::min(data().size(), bytes - done));
  };
  wipe(jobs_, sizes_.jobs * sizes_.words_per_job * sizeof(u32));
  wipe(keys_, sizes_.keys * sizeof(Number));
  wipe(data_, sizes_.data * sizeof(Number));
  wipe(scratch_, sizes_.scratch * sizeof(Number));
  wait();
}

size_t Workbench::store_key(size_t place, std::span<const uint64_t> limbs) {
  if (place + limbs.size() / digit_limbs > sizes_.keys) throw Error("a key does not fit the device's memory");
  while (!limbs.empty()) {
    const auto piece = limbs.first(std::min(limbs.size(), sizes_.data * digit_limbs));
    std::memcpy(host_data_, piece.data(), piece.size_bytes());
    device_.upload(stream, keys_, place * sizeof(Number), host_data_, piece.size_bytes());
    wait();
    place += piece.size() / digit_limbs;
    limbs = limbs.subspan(piece.size());
  }
  return place;
}

void Workbench::begin(size_t count) {
  count_ = static_cast<u32>(count);
  tag_ += TAG_STEP;
  std::fill_n(host_jobs_ + JOB_TAG * count, count, tag_);
}

void Workbench::put_number(size_t i, std::span<const uint64_t> limbs, size_t digits,
                           size_t first_digit) const {
  for (size_t digit = 0; digit < digits; ++digit)
    std::memcpy(&host_data_[(first_digit + digit) * count_ + i], &limbs[digit * digit_limbs], sizeof(Number));
}

void Workbench::get_number(size_t i, crypto::rsa::Number& number, size_t digits) const {
  for (size_t digit = 0; digit < digits; ++digit)
    std::memcpy(&number.at(digit * digit_limbs), &host_data_[digit * count_ + i], sizeof(Number));
}

void Workbench::send(size_t words_per_job, size_t data_digits) {
  is_busy_ = true;
  device_.upload(stream, jobs_, 0, host_jobs_, words_per_job * count_ * sizeof(u32));
  if (data_digits > 0) device_.upload(stream, data_, 0, host_data_, data_digits * sizeof(Number));
}

void Workbench::launch(Kernel kernel, size_t size, size_t count, size_t items_per_job) {
  device_.launch(stream, kernel,
                 {{jobs_, keys_, answers_, data_, scratch_}, static_cast<u32>(size), static_cast<u32>(count)},
                 (count * items_per_job + WORK_GROUP_SIZE - 1) / WORK_GROUP_SIZE);
}

void Workbench::fetch_data(size_t digits) {
  device_.download(stream, host_data_, data_, digits * sizeof(Number));
}

void Workbench::fetch_scratch(size_t digits) {
  device_.download(stream, host_data_, scratch_, digits * sizeof(Number));
}

void Workbench::finish() {
  device_.download(stream, host_answers_, answers_, count_ * sizeof(u32));
  wait();
}

void Workbench::wait() {
  is_busy_ = true;
  wait_until_idle(device_, stream, time_limit_);
  is_busy_ = false;
}

crypto::Verdict Workbench::verdict(size_t i) const {
  const u32 answer = host_answers_[i] - tag_;
  if (answer != ANSWER_INVALID && answer != ANSWER_VALID) throw Error("the device left a job unanswered");
  return static_cast<crypto::Verdict>(answer);
}

}  // namespace v2xauth::gpu
