#include "gpu/gpu_backend.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "crypto/table_directory.hpp"
#include "gpu/kernels/layout.h"
#include "gpu/known_answers.hpp"

namespace v2xauth::gpu {
namespace {

using namespace std::chrono_literals;
using crypto::EcdsaJob;
using crypto::TableDirectory;
using crypto::Verdict;

constexpr size_t table_bytes = TABLE_ENTRIES * sizeof(Affine);
/// Some drivers compile each kernel at its first launch.
constexpr auto start_up_time_limit = 180s;
/// Below this, splitting a batch over the streams costs more in launches than the overlap saves.
constexpr size_t smallest_split = 128;

Number to_number(const Bytes32& big_endian_bytes) {
  Number number{};
  for (size_t i = 0; i < 8; ++i) {
    number.word[7 - i] = static_cast<u32>(big_endian(ByteView(big_endian_bytes).subspan(4 * i, 4)));
  }
  return number;
}

size_t divide_rounding_up(size_t a, size_t b) { return (a + b - 1) / b; }

class GpuBackend final : public crypto::Backend {
 public:
  GpuBackend(std::unique_ptr<Device> device, const GpuOptions& options)
      : device_(std::move(device)),
        info_(device_->info()),
        jobs_per_launch_(options.jobs_per_launch.value_or(info_.is_gpu ? 4096 : smallest_split)),
        tables_per_launch_(info_.is_gpu ? 32 : 1),
        time_limit_(options.time_limit.value_or(start_up_time_limit)),
        table_count_(std::max<size_t>(1, options.table_bytes / table_bytes)),
        directory_(table_count_ - 1),
        tables_(device_->allocate(table_count_ * table_bytes)) {
    const size_t jobs = std::max(jobs_per_launch_, tables_per_launch_);
    const size_t answers = std::max(jobs_per_launch_, tables_per_launch_ * TABLE_ROWS);
    for (size_t stream = 0; stream < stream_count; ++stream) {
      // Only the first stream builds tables.
      const size_t scratch =
          std::max(jobs * FIRST_SEEN_MULTIPLES, stream == 0 ? tables_per_launch_ * TABLE_ENTRIES : 0);
      lanes_.at(stream) = {
          .stream = stream,
          .host_jobs = {static_cast<Job*>(device_->allocate_pinned(jobs * sizeof(Job))), jobs},
          .host_answers = {static_cast<u32*>(device_->allocate_pinned(answers * sizeof(u32))), answers},
          .jobs = device_->allocate(jobs * sizeof(Job)),
          .scalars = device_->allocate(jobs * sizeof(Scalars)),
          .answers = device_->allocate(answers * sizeof(u32)),
          .scratch = device_->allocate(scratch * sizeof(Jacobian))};
    }
  }

  ~GpuBackend() override {
    // Freeing memory waits for the commands that use it, which a hung device never ends.
    const bool busy = std::any_of(lanes_.begin(), lanes_.end(), [](const Lane& lane) { return lane.busy; });
    if (busy) std::ignore = device_.release();
  }

  /// Builds the table of G, and has the device prove itself.
  void start(std::optional<std::chrono::milliseconds> time_limit) {
    build({{generator_key(), GENERATOR_TABLE}});
    check_known_answers(*this);
    time_limit_ = time_limit.value_or(info_.is_gpu ? 2s : 30s);
  }

  std::string_view name() const override { return info_.backend; }
  std::string description() const override { return info_.is_gpu ? info_.name : info_.name + " (not a GPU)"; }
  size_t best_batch() const override { return stream_count * jobs_per_launch_; }

  /// Parts of the batch go to the streams in turn, so each is packed and copied while another computes.
  void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    slots_.resize(jobs.size());
    directory_.acquire(jobs, slots_);
    const size_t part =
        std::min(jobs_per_launch_, std::max(smallest_split, divide_rounding_up(jobs.size(), stream_count)));
    size_t turn = 0;
    for (size_t begin = 0; begin < jobs.size(); begin += part) {
      Lane& lane = lanes_.at(turn++ % stream_count);
      collect(lane, verdicts);
      submit(lane, jobs, begin, std::min(part, jobs.size() - begin));
    }
    for (size_t i = 0; i < stream_count; ++i) collect(lanes_.at(turn++ % stream_count), verdicts);
    directory_.release(jobs, slots_, verdicts);
  }

  bool maintain() override {
    std::vector<TableDirectory::Assignment> assignments;
    std::vector<KeyTable> tables;
    while (tables.size() < tables_per_launch_) {
      const auto assignment = directory_.next_to_build();
      if (!assignment) break;
      assignments.push_back(*assignment);
      tables.push_back({assignment->key, table_of(assignment->slot)});
    }
    if (tables.empty()) return false;
    build(tables);
    for (const TableDirectory::Assignment& assignment : assignments) directory_.publish(assignment);
    return true;
  }

 private:
  /// A stream with its buffers. While it is busy, the device owns the pinned ones.
  struct Lane {
    size_t stream = 0;
    std::span<Job> host_jobs;
    std::span<u32> host_answers;
    Buffer jobs = 0;
    Buffer scalars = 0;
    Buffer answers = 0;
    Buffer scratch = 0;

    bool busy = false;
    u32 tag = 0;
    /// For each job on the device, its place in the batch.
    std::vector<size_t> origins;
  };

  struct KeyTable {
    crypto::PublicKey key;
    u32 table;
  };

  static u32 table_of(TableDirectory::Slot slot) { return GENERATOR_TABLE + 1 + slot; }

  static Job key_job(const Lane& lane, const crypto::PublicKey& key, u32 table) {
    return {.key_x = to_number(key.x), .key_y = to_number(key.y), .table = table, .tag = lane.tag};
  }

  void occupy(Lane& lane) {
    lane.busy = true;
    lane.tag = last_tag_ += TAG_STEP;
  }

  /// Jobs with a table go first and the rest after them, so that each kernel gets one run of jobs.
  void submit(Lane& lane, std::span<const EcdsaJob> batch, size_t begin, size_t count) {
    occupy(lane);
    lane.origins.resize(count);
    size_t known = 0;
    size_t first_seen_from = count;
    for (size_t origin = begin; origin < begin + count; ++origin) {
      const bool has_table = slots_[origin] != TableDirectory::no_slot;
      const size_t position = has_table ? known++ : --first_seen_from;
      Job job = key_job(lane, batch[origin].key, has_table ? table_of(slots_[origin]) : 0);
      job.digest = to_number(batch[origin].digest);
      job.r = to_number(batch[origin].r);
      job.s = to_number(batch[origin].s);
      lane.host_jobs[position] = job;
      lane.origins[position] = origin;
    }
    device_->upload(lane.stream, lane.jobs, lane.host_jobs.data(), count * sizeof(Job));
    launch(lane, Kernel::prepare_scalars, 0, count, divide_rounding_up(count, SIGNATURES_PER_INVERSION));
    launch(lane, Kernel::verify_known, 0, known, known);
    launch(lane, Kernel::verify_first_seen, known, count - known, count - known);
    device_->download(lane.stream, lane.host_answers.data(), lane.answers, count * sizeof(u32));
  }

  void collect(Lane& lane, std::span<Verdict> verdicts) {
    if (!lane.busy) return;
    wait(lane);
    for (size_t i = 0; i < lane.origins.size(); ++i) verdicts[lane.origins[i]] = verdict_at(lane, i);
  }

  void build(const std::vector<KeyTable>& tables) {
    Lane& lane = lanes_[0];
    occupy(lane);
    for (size_t i = 0; i < tables.size(); ++i) {
      lane.host_jobs[i] = key_job(lane, tables[i].key, tables[i].table);
    }
    const size_t rows = tables.size() * TABLE_ROWS;
    device_->upload(lane.stream, lane.jobs, lane.host_jobs.data(), tables.size() * sizeof(Job));
    launch(lane, Kernel::build_tables, 0, tables.size(), rows);
    device_->download(lane.stream, lane.host_answers.data(), lane.answers, rows * sizeof(u32));
    wait(lane);
    for (size_t row = 0; row < rows; ++row) {
      if (verdict_at(lane, row) != Verdict::valid) {
        throw Error("the device refused to build a good key's table");
      }
    }
  }

  void launch(const Lane& lane, Kernel kernel, size_t first, size_t count, size_t work_items) {
    if (count == 0) return;
    const KernelArguments arguments{{lane.jobs, lane.scalars, lane.answers, tables_, lane.scratch},
                                    static_cast<uint32_t>(first),
                                    static_cast<uint32_t>(count)};
    device_->launch(lane.stream, kernel, arguments, divide_rounding_up(work_items, WORK_GROUP_SIZE));
  }

  void wait(Lane& lane) {
    wait_until_idle(*device_, lane.stream, time_limit_);
    lane.busy = false;
  }

  static Verdict verdict_at(const Lane& lane, size_t position) {
    const u32 answer = lane.host_answers[position] - lane.tag;
    if (answer != ANSWER_VALID && answer != ANSWER_INVALID) throw Error("the device left a job unanswered");
    return crypto::verdict_of(answer == ANSWER_VALID);
  }

  std::unique_ptr<Device> device_;
  DeviceInfo info_;
  size_t jobs_per_launch_;
  size_t tables_per_launch_;
  std::chrono::milliseconds time_limit_;
  size_t table_count_;
  TableDirectory directory_;
  Buffer tables_;
  std::array<Lane, stream_count> lanes_;
  std::vector<TableDirectory::Slot> slots_;
  /// Starts where device memory that an earlier process left behind is unlikely to match.
  u32 last_tag_ = std::random_device()() * TAG_STEP;
};

}  // namespace

std::unique_ptr<crypto::Backend> make_gpu_backend(std::unique_ptr<Device> device, const GpuOptions& options) {
  auto backend = std::make_unique<GpuBackend>(std::move(device), options);
  backend->start(options.time_limit);
  return backend;
}

}  // namespace v2xauth::gpu
