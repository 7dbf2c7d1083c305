#include "gpu/keyed/devices.hpp"

#include <cstring>

#include "crypto/search/plan.hpp"
#include "gpu/keyed/workbench.hpp"

namespace v2xauth::gpu {
namespace {

using crypto::HashAlgorithm;
using crypto::search::Modifier;
using crypto::search::Puzzle;

/// Enough to fill the largest GPUs.
constexpr size_t gpu_work_items = size_t{1} << 17;
constexpr size_t other_work_items = 1024;

/// The message as the kernel takes it, and its number of blocks.
std::pair<std::vector<u32>, size_t> message_words(const Puzzle& puzzle, const Modifier& first) {
  const Bytes padded = crypto::search::padded_message(puzzle, first);
  std::vector<u32> words;
  for (size_t at = 0; at < padded.size(); at += sizeof(u32))
    words.push_back(static_cast<u32>(big_endian(ByteView(padded).subspan(at, sizeof(u32)))));
  const size_t blocks = words.size() / (puzzle.algorithm == HashAlgorithm::sha512 ? 32 : 16);
  if (puzzle.algorithm == HashAlgorithm::sha1) {
    const auto plan = crypto::search::narrow_plan(puzzle, first);
    words.resize(plan.first_block.size());
    words.insert(words.end(), plan.later_inputs.begin(), plan.later_inputs.end());
  }
  return {words, blocks};
}

class DeviceSearcher final : public crypto::search::Searcher {
 public:
  explicit DeviceSearcher(std::shared_ptr<Device> device)
      : info_(device->info()),
        most_items_(info_.is_gpu ? gpu_work_items : other_work_items),
        bench_(std::move(device), {.jobs = most_items_,
                                   .words_per_job = 1,
                                   .keys = HASH_CONSTANT_DIGITS,
                                   .data = most_items_,
                                   .scratch = most_items_}) {}

  std::string description() const override { return info_.description(); }

  std::optional<uint32_t> find(const Puzzle& puzzle, const Modifier& first, uint32_t count) override {
    if (count == 0) return std::nullopt;
    const size_t run = (count + most_items_ - 1) / most_items_;
    const size_t items = (count + run - 1) / run;
    auto [words, blocks] = message_words(puzzle, first);
    static_assert(SEARCH_MASK == 0 && SEARCH_RUN == 1 && SEARCH_TRIES == 2 && SEARCH_MESSAGE == 3);
    words.insert(words.begin(), {puzzle.mask(), static_cast<u32>(run), count});
    const size_t bytes = words.size() * sizeof(u32);
    if (bytes > bench_->data().size()) throw Error("the key does not fit the device's memory");

    const Kernel kernel = puzzle.algorithm == HashAlgorithm::sha1     ? Kernel::cga_search_sha1
                          : puzzle.algorithm == HashAlgorithm::sha256 ? Kernel::cga_search_sha256
                                                                      : Kernel::cga_search_sha512;
    bench_->set_time_limit(last_kernel_ == kernel ? usual_time_limit(info_) : start_up_time_limit);
    last_kernel_ = kernel;
    bench_->begin(items);
    std::memcpy(bench_->data().data(), words.data(), bytes);
    bench_->send(1, (bytes + sizeof(Number) - 1) / sizeof(Number));
    bench_->launch(kernel, blocks, items);
    bench_->finish();
    for (size_t item = 0; item < items; ++item) {
      if (bench_->verdict(item) == crypto::Verdict::valid) return steps_found_by(item, count);
    }
    return std::nullopt;
  }

 private:
  uint32_t steps_found_by(size_t item, uint32_t count) {
    bench_->fetch_scratch(item + 1);
    bench_->finish();
    const auto steps =
        static_cast<uint32_t>(little_endian(bench_->data().subspan(item * sizeof(Number), sizeof(u32))));
    if (steps >= count) throw Error("it found a modifier that it was not given");
    return steps;
  }

  DeviceInfo info_;
  size_t most_items_;
  DeviceBench bench_;
  std::optional<Kernel> last_kernel_;
};

}  // namespace

std::unique_ptr<crypto::search::Searcher> make_device_searcher(std::shared_ptr<Device> device) {
  return std::make_unique<DeviceSearcher>(std::move(device));
}

}  // namespace v2xauth::gpu
