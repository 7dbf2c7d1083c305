#pragma once

#include <span>

#include "base/bytes.hpp"
#include "crypto/job.hpp"
#include "crypto/rsa/modulus.hpp"
#include "gpu/device.hpp"
#include "gpu/kernels/keyed_layout.h"

namespace v2xauth::gpu {

inline u32 digits_of(const crypto::rsa::Modulus& modulus) {
  return static_cast<u32>(modulus.bytes() / sizeof(Number));
}

/// The buffers of KEYED_PARAMETERS, for one batch at a time on a device's first stream. Secrets pass through
/// them, so they are wiped at the end. Every call throws Error if the device fails.
class Workbench : Pinned {
 public:
  struct Sizes {
    size_t jobs;
    size_t words_per_job;
    // The remaining sizes are in 256-bit digits.
    size_t keys;
    size_t data;
    size_t scratch;
  };

  Workbench(Device& device, const Sizes& sizes, std::chrono::milliseconds time_limit);
  ~Workbench();

  const Sizes& sizes() const { return sizes_; }
  void set_time_limit(std::chrono::milliseconds limit) { time_limit_ = limit; }
  /// Reports a device failure that was found elsewhere. The destructor then does not try to wipe the device.
  void give_up() { is_busy_ = true; }

  /// Uploads whole digits to `keys` at `place`, between batches, and returns the offset after them. The first
  /// HASH_CONSTANT_DIGITS digits hold the hash constants.
  size_t store_key(size_t place, std::span<const uint64_t> limbs);

  // The steps of a batch, in the order in which they are called.

  void begin(size_t count);
  Words job(size_t i) const { return words_at(host_jobs_ + i, count_); }
  std::span<uint8_t> data() const {
    return {reinterpret_cast<uint8_t*>(host_data_), sizes_.data * sizeof(Number)};
  }
  void put_number(size_t i, std::span<const uint64_t> limbs, size_t digits, size_t first_digit = 0) const;
  void send(size_t words_per_job, size_t data_digits);
  void launch(Kernel kernel, size_t size, size_t count, size_t items_per_job = 1);
  /// Both download the start of their buffer into data().
  void fetch_data(size_t digits);
  void fetch_scratch(size_t digits);
  void finish();
  crypto::Verdict verdict(size_t i) const;
  void get_number(size_t i, crypto::rsa::Number& number, size_t digits) const;

 private:
  void wait();
  void wipe_device();

  Device& device_;
  Sizes sizes_;
  std::chrono::milliseconds time_limit_;
  u32* host_jobs_;
  u32* host_answers_;
  Number* host_data_;
  Buffer jobs_;
  Buffer keys_;
  Buffer answers_;
  Buffer data_;
  Buffer scratch_;
  u32 count_ = 0;
  u32 tag_;
  bool is_busy_ = false;
};

/// A device with one Workbench, whose time limit at first allows for compiling kernels.
class DeviceBench {
 public:
  DeviceBench(std::shared_ptr<Device> device, const Workbench::Sizes& sizes)
      : device_(std::move(device)), bench_(std::in_place, *device_, sizes, start_up_time_limit) {}

  Workbench* operator->() { return &*bench_; }
  DeviceInfo info() const { return device_->info(); }

 private:
  std::shared_ptr<Device> device_;

 protected:
  std::optional<Workbench> bench_;
};

}  // namespace v2xauth::gpu
