#include "gpu/gpu_backend.hpp"

#include <endian.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "base/time.hpp"
#include "crypto/curve_facts.hpp"
#include "crypto/table_directory.hpp"
#include "gpu/kernels/layout.h"
#include "gpu/keyed/verifier.hpp"
#include "gpu/known_answers.hpp"

namespace v2xauth::gpu {
namespace {

using crypto::EcdsaJob;
using crypto::TableDirectory;
using crypto::Verdict;

constexpr size_t table_bytes = TABLE_ENTRIES * sizeof(Affine);
/// Below this, splitting a batch over the streams costs more in launches than the overlap saves.
constexpr size_t smallest_split = 128;

/// Enough work items to fill the largest GPUs.
constexpr size_t gpu_jobs_per_launch = 65536;
constexpr size_t most_keyed_jobs_per_launch = 4096;

/// Stores the first 32 bytes, which are big-endian, for one job of a block.
void pack(Numbers& numbers, size_t lane, ByteView bytes) {
  for (size_t i = 0; i < 8; ++i) {
    u32 word = 0;
    std::memcpy(&word, &bytes[4 * i], sizeof word);
    numbers.word[7 - i][lane] = be32toh(word);
  }
}

size_t divide_rounding_up(size_t a, size_t b) { return (a + b - 1) / b; }

static_assert(P256 == index_of(Curve::nist_p256) && BRAINPOOL == index_of(Curve::brainpool_p256r1));
static_assert(KEY_WHOLE == static_cast<int>(crypto::PublicKey::Form::whole) &&
              KEY_ODD_Y == static_cast<int>(crypto::PublicKey::Form::odd_y));
static_assert(ANSWER_VALID == static_cast<int>(Verdict::valid) &&
              ANSWER_BAD_KEY == static_cast<int>(Verdict::bad_key));

size_t blocks_for(size_t jobs) { return divide_rounding_up(jobs, BLOCK_JOBS); }

size_t most_bytes_for(size_t jobs) { return blocks_for(jobs) * (sizeof(JobBlock) + sizeof(KeyBlock)); }

/// Writes jobs as the kernels read them. Only blocks in which a job needs its key get a KeyBlock.
class JobPacker {
 public:
  JobPacker(JobBlock* blocks, size_t count) : blocks_(blocks), bytes_(blocks_for(count) * sizeof(JobBlock)) {
    for (JobBlock& block : std::span(blocks, blocks_for(count))) block.key_block = 0;
  }

  size_t bytes() const { return bytes_; }

  void name(size_t i, u32 table, u32 tag) {
    OF_JOB(blocks_, i, table) = table;
    OF_JOB(blocks_, i, tag) = tag;
  }

  void add_signature(size_t i, const EcdsaJob& job) {
    JobBlock& block = blocks_[i / BLOCK_JOBS];
    pack(block.digest, i % BLOCK_JOBS, job.digest);
    pack(block.r, i % BLOCK_JOBS, job.r);
    pack(block.s, i % BLOCK_JOBS, job.s);
  }

  void add_key(size_t i, const crypto::PublicKey& key) {
    u32& start = blocks_[i / BLOCK_JOBS].key_block;
    if (start == 0) start = static_cast<u32>(std::exchange(bytes_, bytes_ + sizeof(KeyBlock)) / sizeof(u32));
    KeyBlock& keys = *reinterpret_cast<KeyBlock*>(reinterpret_cast<u32*>(blocks_) + start);
    const size_t lane = i % BLOCK_JOBS;
    pack(keys.key_x, lane, key.x);
    pack(keys.key_y, lane, key.y);
    pack(keys.issuer_x, lane, key.issuer_x);
    pack(keys.factor, lane, key.factor);
    keys.key_form[lane] = static_cast<u32>(key.form);
    keys.issuer_form[lane] = !key.is_implicit ? NO_ISSUER : key.issuer_y_is_odd ? KEY_ODD_Y : KEY_EVEN_Y;
  }

 private:
  JobBlock* blocks_;
  size_t bytes_;
};

class GpuBackend final : public crypto::Backend {
 public:
  GpuBackend(std::unique_ptr<Device> device, const GpuOptions& options)
      : device_(std::move(device)),
        info_(device_->info()),
        jobs_per_launch_(
            options.jobs_per_launch.value_or(info_.is_gpu ? gpu_jobs_per_launch : 2 * smallest_split)),
        tables_per_launch_(info_.is_gpu ? 32 : 1),
        time_limit_(options.time_limit.value_or(start_up_time_limit)),
        table_count_(std::max<size_t>(CURVE_COUNT, options.table_bytes / table_bytes)),
        directory_(table_count_ - CURVE_COUNT, false),
        tables_(device_->allocate(table_count_ * table_bytes)) {
    const size_t jobs = std::max(jobs_per_launch_, tables_per_launch_);
    const size_t answers = std::max(jobs_per_launch_, tables_per_launch_ * TABLE_ROWS);
    for (size_t stream = 0; stream < stream_count; ++stream) {
      // Only the first stream builds tables.
      const size_t scratch =
          std::max(jobs * FIRST_SEEN_MULTIPLES, stream == 0 ? tables_per_launch_ * TABLE_ENTRIES : 0);
      lanes_.at(stream) = {
          .stream = stream,
          .host_jobs = static_cast<JobBlock*>(device_->allocate_pinned(most_bytes_for(jobs))),
          .host_answers = {static_cast<u32*>(device_->allocate_pinned(answers * sizeof(u32))), answers},
          .jobs = device_->allocate(most_bytes_for(jobs)),
          .prepared = device_->allocate(blocks_for(jobs) * sizeof(PreparedBlock)),
          .answers = device_->allocate(answers * sizeof(u32)),
          .scratch = device_->allocate(scratch * sizeof(Jacobian))};
    }
    if (options.keyed)
      keyed_.emplace(*device_, *options.keyed, std::min(jobs_per_launch_, most_keyed_jobs_per_launch),
                     time_limit_);
  }

  ~GpuBackend() override {
    if (keyed_ && std::ranges::any_of(lanes_, &Lane::busy)) keyed_->workbench().give_up();
  }

  /// Builds the generator's table for each curve, and runs the self-tests.
  void start(std::optional<std::chrono::milliseconds> time_limit) {
    for (u32 curve = 0; curve < CURVE_COUNT; ++curve)
      build({{crypto::generator_key(all_curves.at(curve)), curve}});
    check_known_answers(*this);
    if (keyed_) check_keyed_answers(*keyed_);
    if (info_.is_gpu) measure_speed();
    time_limit_ = time_limit.value_or(usual_time_limit(info_));
    if (keyed_) keyed_->workbench().set_time_limit(time_limit_);
  }

  std::string_view name() const override { return info_.backend; }
  std::string description() const override { return info_.description(); }
  size_t best_batch() const override { return jobs_per_launch_; }
  size_t batches_in_flight() const override { return std::min(stream_count, crypto::most_batches_in_flight); }
  double jobs_per_second() const override { return jobs_per_second_; }

  bool is_device() const override { return true; }
  bool handles(Curve curve) const override { return index_of(curve) < CURVE_COUNT; }
  crypto::KeyedVerifier* keyed() override { return keyed_ ? &*keyed_ : nullptr; }

  /// Parts of the batch go to the streams in turn, so each is packed and copied while another computes.
  void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    start_parts(jobs, verdicts, std::max(smallest_split, divide_rounding_up(jobs.size(), stream_count)));
    for (Lane& lane : lanes_) finish(lane);
  }

  void submit(std::vector<EcdsaJob>& jobs, std::vector<Verdict>& verdicts) override {
    ++submitted_;
    start_parts(jobs, verdicts, jobs.size());
  }

  void collect() override {
    ++collected_;
    for (Lane& lane : lanes_) {
      if (lane.submission <= collected_) finish(lane);
    }
  }

  crypto::Maintenance maintain() override {
    std::vector<TableDirectory::Assignment> assignments;
    std::vector<KeyTable> tables;
    while (tables.size() < tables_per_launch_) {
      const auto assignment = directory_.next_to_build();
      if (!assignment) break;
      assignments.push_back(*assignment);
      tables.push_back({assignment->key, table_of(assignment->slot)});
    }
    if (tables.empty()) return crypto::Maintenance::none;
    build(tables);
    for (const TableDirectory::Assignment& assignment : assignments) directory_.publish(assignment);
    return crypto::Maintenance::pressing;
  }

 private:
  /// A stream with its buffers. While the stream is busy, the device owns the pinned buffers.
  struct Lane {
    size_t stream = 0;
    JobBlock* host_jobs = nullptr;
    std::span<u32> host_answers;
    Buffer jobs = 0;
    Buffer prepared = 0;
    Buffer answers = 0;
    Buffer scratch = 0;

    bool busy = false;
    u32 tag = 0;
    /// For each job on the device, its index in the batch.
    std::vector<u32> origins;
    std::span<const EcdsaJob> batch;
    std::span<Verdict> verdicts;
    std::vector<TableDirectory::Slot> slots;
    /// The number of the submit() that the batch is a part of.
    uint64_t submission = 0;
  };

  struct KeyTable {
    crypto::PublicKey key;
    u32 table;
  };

  static u32 table_of(TableDirectory::Slot slot) { return CURVE_COUNT + slot.block(); }

  void occupy(Lane& lane) {
    lane.busy = true;
    lane.tag = last_tag_ += TAG_STEP;
  }

  /// Times a key with a table. Each round's batch is sized from the last one's rate, so that it takes long
  /// enough to hide the cost of a launch.
  void measure_speed() {
    constexpr int rounds = 4;
    constexpr double seconds_for_a_round = 0.005;
    std::vector<EcdsaJob> jobs;
    std::vector<Verdict> verdicts;
    for (int round = 0; round < rounds; ++round) {
      const auto wanted = static_cast<size_t>(jobs_per_second_ * seconds_for_a_round);
      jobs.resize(std::min(std::max<size_t>(wanted, BLOCK_JOBS), jobs_per_launch_),
                  known_answers().front().job);
      verdicts.resize(jobs.size());
      const SteadyTime start = steady_now();
      submit(jobs, verdicts);
      collect();
      jobs_per_second_ = static_cast<double>(jobs.size()) / in_seconds(steady_now() - start);
    }
  }

  /// A part waits only if every stream is busy.
  void start_parts(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts, size_t part) {
    part = std::min(part, jobs_per_launch_);
    for (size_t begin = 0; begin < jobs.size(); begin += part) {
      Lane& lane = lanes_.at(parts_started_++ % stream_count);
      finish(lane);
      lane.batch = jobs.subspan(begin, std::min(part, jobs.size() - begin));
      lane.verdicts = verdicts.subspan(begin, lane.batch.size());
      lane.submission = submitted_;
      launch_batch(lane);
    }
  }

  /// Jobs are sorted by curve, and then into those with and without a table, so that each kernel gets one
  /// run of them.
  void launch_batch(Lane& lane) {
    occupy(lane);
    const size_t count = lane.batch.size();
    lane.slots.resize(count);
    directory_.acquire(lane.batch, lane.slots);
    const auto has_table = [&](size_t origin) {
      return lane.slots[origin].size != TableDirectory::Size::none;
    };
    const auto run_of = [&](size_t origin) {
      return 2 * index_of(lane.batch[origin].key.curve) + (has_table(origin) ? 0 : 1);
    };
    std::array<u32, 2 * CURVE_COUNT + 1> starts{};
    for (size_t origin = 0; origin < count; ++origin) ++starts.at(run_of(origin) + 1);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    lane.origins.resize(count);
    std::array next = starts;
    JobPacker packer(lane.host_jobs, count);
    for (u32 origin = 0; origin < count; ++origin) {
      const u32 i = next[run_of(origin)]++;
      lane.origins[i] = origin;
      packer.name(i, has_table(origin) ? table_of(lane.slots[origin]) : 0, lane.tag);
      packer.add_signature(i, lane.batch[origin]);
      if (!has_table(origin)) packer.add_key(i, lane.batch[origin].key);
    }

    device_->upload(lane.stream, lane.jobs, 0, lane.host_jobs, packer.bytes());
    for (size_t curve = 0; curve < CURVE_COUNT; ++curve) {
      const u32 known = starts[2 * curve];
      const u32 first_seen = starts[2 * curve + 1];
      const u32 end = starts[2 * curve + 2];
      launch(lane, Step::prepare_scalars, curve, known, end);
      launch(lane, Step::verify_known, curve, known, first_seen);
      launch(lane, Step::prepare_keys, curve, first_seen, end);
      launch(lane, Step::verify_first_seen, curve, first_seen, end);
    }
    device_->download(lane.stream, lane.host_answers.data(), lane.answers, count * sizeof(u32));
  }

  void finish(Lane& lane) {
    if (!lane.busy) return;
    wait(lane);
    for (size_t i = 0; i < lane.origins.size(); ++i) lane.verdicts[lane.origins[i]] = verdict_at(lane, i);
    directory_.release(lane.batch, lane.slots, lane.verdicts);
  }

  /// No kernel may read the buffer of tables meanwhile, since OpenCL leaves that undefined.
  void build(std::vector<KeyTable> tables) {
    for (Lane& other : lanes_) finish(other);
    Lane& lane = lanes_[0];
    occupy(lane);
    const auto on_p256 = [](const KeyTable& table) { return table.key.curve == Curve::nist_p256; };
    const std::array<size_t, CURVE_COUNT + 1> starts = {
        0, static_cast<size_t>(std::partition(tables.begin(), tables.end(), on_p256) - tables.begin()),
        tables.size()};
    JobPacker packer(lane.host_jobs, tables.size());
    for (u32 i = 0; i < tables.size(); ++i) {
      packer.name(i, tables[i].table, lane.tag);
      packer.add_key(i, tables[i].key);
    }

    const size_t rows = tables.size() * TABLE_ROWS;
    device_->upload(lane.stream, lane.jobs, 0, lane.host_jobs, packer.bytes());
    for (size_t curve = 0; curve < CURVE_COUNT; ++curve) {
      launch(lane, Step::prepare_keys, curve, starts[curve], starts[curve + 1]);
      launch(lane, Step::build_tables, curve, starts[curve], starts[curve + 1]);
    }
    device_->download(lane.stream, lane.host_answers.data(), lane.answers, rows * sizeof(u32));
    wait(lane);
    for (size_t row = 0; row < rows; ++row) {
      if (verdict_at(lane, row) != Verdict::valid) {
        throw Error("the device refused to build a good key's table");
      }
    }
  }

  /// Runs one step on the jobs in [first, end).
  void launch(const Lane& lane, Step step, size_t curve, size_t first, size_t end) {
    const size_t count = end - first;
    if (count == 0) return;
    const size_t work_items = step == Step::prepare_scalars
                                  ? divide_rounding_up(count, SIGNATURES_PER_INVERSION)
                              : step == Step::build_tables ? count * TABLE_ROWS
                                                           : count;
    const KernelArguments arguments{{lane.jobs, lane.prepared, lane.answers, tables_, lane.scratch},
                                    static_cast<uint32_t>(first),
                                    static_cast<uint32_t>(count)};
    device_->launch(lane.stream, kernel_for(step, curve), arguments,
                    divide_rounding_up(work_items, WORK_GROUP_SIZE));
  }

  void wait(Lane& lane) {
    wait_until_idle(*device_, lane.stream, time_limit_);
    lane.busy = false;
  }

  static Verdict verdict_at(const Lane& lane, size_t position) {
    const u32 answer = lane.host_answers[position] - lane.tag;
    if (answer < ANSWER_INVALID || answer > ANSWER_BAD_KEY) throw Error("the device left a job unanswered");
    return static_cast<Verdict>(answer);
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
  std::optional<DeviceKeyedVerifier> keyed_;
  uint64_t parts_started_ = 0;
  uint64_t submitted_ = 0;
  uint64_t collected_ = 0;
  double jobs_per_second_ = 0;
  /// The first tag is random, so that answers which an earlier process left in device memory do not match.
  u32 last_tag_ = std::random_device()() * TAG_STEP;
};

}  // namespace

std::unique_ptr<crypto::Backend> make_gpu_backend(std::unique_ptr<Device> device, const GpuOptions& options) {
  auto backend = std::make_unique<GpuBackend>(std::move(device), options);
  backend->start(options.time_limit);
  return backend;
}

}  // namespace v2xauth::gpu
