#include "app/state/trace_file.hpp"

#include <fmt/format.h>

#include <fstream>

#include "app/state/trace_format.hpp"
#include "base/error.hpp"
#include "crypto/hash/hash.hpp"

namespace v2xauth::app {
namespace {

using namespace std::chrono_literals;
namespace format = trace_format;
using format::time_of;
using format::word_of;
using pipeline::KeptTrace;

constexpr size_t least_slots = 4096;
constexpr size_t slot_bytes = 2 * sizeof(uint64_t);
constexpr uintmax_t most_bytes = uintmax_t{4} << 30;
/// The ring is used in order, so only this many of its words need be in the daemon's memory at a time.
constexpr size_t words_in_use = 1 << 15;

/// The file takes room on the disk and in the kernel's cache, so a large ring grows in small steps.
size_t slots_to_add(size_t slots) { return std::max(slots / 4, least_slots); }

/// Returns a hash of the kernel's boot id, or a random number if the id cannot be read.
uint64_t this_boot() {
  try {
    return big_endian(ByteView(crypto::sha256(read_file("/proc/sys/kernel/random/boot_id", 64))).first(8)) |
           1;
  } catch (const Error&) {
    return SaltedHash::random_seed() | 1;
  }
}

/// Widens the nearest range of dropped times to cover `span`, or starts a new range if none is within an
/// hour. `store` is called for each word that changes.
template <class Words, class Store>
void add_dropped(const Words& words, pipeline::DuplicateMemory::Span span, const Store& store) {
  size_t nearest = format::first_dropped;
  Microseconds least_gap = Microseconds::max();
  for (size_t place = format::first_dropped; place < format::first_slot && least_gap > 1h; place += 2) {
    const bool is_unused = words[place + 1] == 0;
    const Microseconds gap =
        is_unused ? 0s : std::max(time_of(words[place]) - span.last, span.first - time_of(words[place + 1]));
    if (gap < least_gap) std::tie(nearest, least_gap) = std::pair(place, gap);
  }
  if (words[nearest + 1] == 0 || word_of(span.first) < words[nearest]) store(nearest, word_of(span.first));
  if (word_of(span.last) > words[nearest + 1]) store(nearest + 1, word_of(span.last));
}

/// No message is from before 1970 or lasts to the end of the clock's range, and sums with such times could
/// overflow.
bool has_impossible_time(std::span<const uint64_t> words) {
  for (size_t place = format::first_dropped; place < words.size(); place += 2) {
    const auto [last, first] =
        place < format::first_slot
            ? pipeline::DuplicateMemory::Span{time_of(words[place + 1]), time_of(words[place])}
            : format::trace_in(words[place], words[place + 1]).trace.span;
    if (std::min(first, last) < WallTime() || std::max(first, last) == WallTime::max()) return true;
  }
  return false;
}

}  // namespace

TraceFile::TraceFile(Settings settings, pipeline::PastRuns& past)
    : settings_(std::move(settings)), boot_(this_boot()) {
  const WallTime now = wall_now();
  std::vector<uint64_t> words;
  const char* const loss = read(words);
  if (words.empty()) words = new_header();
  seed_ = words[format::seed];

  // The slots that are still needed move to the front. There can be millions, so no second copy is made.
  size_t end = format::first_slot;
  for (size_t place = format::first_slot; place < words.size(); place += 2) {
    if (words[place + 1] == 0) continue;
    const KeptTrace kept = format::trace_in(words[place], words[place + 1]);
    // Staleness is judged by the last run's clock, because the system clock may not be set yet.
    if (kept.trace.span.last < time_of(words[format::stale_before])) {
      add_dropped(words, kept.trace.span, [&](size_t at, uint64_t word) { words[at] = word; });
      continue;
    }
    words[end++] = words[place];
    words[end++] = words[place + 1];
    note_bar(kept);
  }
  words.resize(end);

  // Neither time can be far ahead, unless the clock has been wrong.
  if (words[format::windows_hash] != settings_.windows_hash)
    words[format::other_windows_until] = words[format::latest_generation];
  words[format::other_windows_until] = std::min(words[format::other_windows_until], word_of(now + 5min));
  words[format::lost_before] =
      loss != nullptr ? word_of(now) : std::min(words[format::lost_before], word_of(now));
  if (words[format::lost_before] != 0)
    lost_before_ = steady_now() - (now - time_of(words[format::lost_before]));
  if (loss != nullptr) {
    io::log::warning(
        fmt::format("the memory of verified messages is lost or doubtful, because {} {}; momentary messages "
                    "that could have been verified "
                    "before now are refused, which for a BSM takes 30 s",
                    settings_.path.string(), loss));
  }

  past.seed = seed_;
  past.lost_before = lost_before_;
  if (words[format::other_windows_until] != 0)
    past.other_windows_until = time_of(words[format::other_windows_until]);
  for (size_t place = format::first_dropped; place < format::first_slot; place += 2) {
    if (words[place + 1] != 0) past.dropped.emplace_back(time_of(words[place]), time_of(words[place + 1]));
  }
  start(words);
  past.for_each_trace = [end, slots = std::move(words)](const pipeline::PastRuns::Visit& visit) {
    for (size_t place = format::first_slot; place < end; place += 2)
      visit(format::trace_in(slots[place], slots[place + 1]));
  };
}

const char* TraceFile::read(std::vector<uint64_t>& words) const {
  std::error_code unreadable;
  if (!exists(settings_.path, unreadable) && !unreadable)
    return settings_.may_have_a_past ? "is missing" : nullptr;
  const uintmax_t bytes = file_size(settings_.path, unreadable);
  if (unreadable || bytes > most_bytes) return "cannot be read";
  if (bytes < format::first_slot * sizeof(uint64_t) || bytes % slot_bytes != 0) return "is cut short";
  // With room for what start() adds, the words are never moved.
  words.reserve(bytes / sizeof(uint64_t) + 2 * slots_to_add(bytes / slot_bytes));
  words.resize(bytes / sizeof(uint64_t));
  if (!std::ifstream(settings_.path, std::ios::binary)
           .read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(bytes))) {
    words.clear();
    return "cannot be read";
  }
  const uint64_t sum = format::checksum_of(words);
  if (words[format::magic] != format::magic_value ||
      (sum != words[format::sum_before] && sum != words[format::sum_after]) || has_impossible_time(words)) {
    words.clear();
    return "is damaged, as a power cut leaves it, or is of another version";
  }
  if (words[format::boot] != 0 && words[format::boot] != boot_)
    return "was in use when the machine went down";
  return nullptr;
}

std::vector<uint64_t> TraceFile::new_header() const {
  std::vector<uint64_t> words(format::first_slot);
  words[format::magic] = format::magic_value;
  words[format::seed] = seed_;
  words[format::windows_hash] = settings_.windows_hash;
  return words;
}

void TraceFile::start(std::vector<uint64_t>& words) {
  cursor_ = words.size();
  needed_in_lap_ = 0;
  words.resize(words.size() + 2 * slots_to_add((words.size() - format::first_slot) / 2));
  words[format::windows_hash] = settings_.windows_hash;
  words[format::boot] = boot_;
  words[format::sum_before] = words[format::sum_after] = checksum_ = format::checksum_of(words);
  try {
    file_.emplace(settings_.path, words);
    if (std::exchange(has_reported_failure_, false))
      io::log::info("verified messages are kept for a restart again");
  } catch (const Error& error) {
    // The old file is removed, or the next start would take it for a complete record.
    std::error_code read_only;
    for (const std::filesystem::path& path : {settings_.path, draft_of(settings_.path)})
      remove(path, read_only);
    if (!std::exchange(has_reported_failure_, true))
      io::log::error(
          fmt::format("{}; until that works, a restart loses the memory of verified messages", error.what()));
  }
}

TraceFile::~TraceFile() {
  if (!file_ || !file_->flush()) return;
  store(format::boot, 0);
  file_->flush();
}

void TraceFile::review() {
  is_out_of_room_ = false;
  if (!is_working()) {
    if (file_)
      io::log::error(fmt::format("{} was removed, cut short or could not be written, and starts afresh",
                                 settings_.path.string()));
    file_.reset();
    std::vector<uint64_t> words = new_header();
    words[format::lost_before] = word_of(wall_now());
    lost_before_ = steady_now();
    return start(words);
  }
  if (!lost_before_) return;
  // The wall clock may have stepped since.
  const WallTime lost_at = wall_now() - std::chrono::floor<Microseconds>(steady_now() - *lost_before_);
  if (std::chrono::abs(lost_at - time_of(file_->words()[format::lost_before])) > 100ms)
    store(format::lost_before, word_of(lost_at));
}

void TraceFile::store(size_t place, uint64_t word) {
  const std::span<volatile uint64_t> words = file_.value().words();
  checksum_ += format::summand(place, word) - format::summand(place, words[place]);
  words[format::sum_after] = checksum_;
  words[place] = word;
  words[format::sum_before] = checksum_;
}

void TraceFile::keep(const KeptTrace& kept, WallTime generated, WallTime stale_before) {
  if (!file_) return;
  const std::optional<size_t> place = find_slot(stale_before);
  if (!place) return note_loss();
  // The latest generation time starts again when the clock has stepped far back.
  const WallTime latest = time_of(file_->words()[format::latest_generation]);
  if (generated > latest || latest > stale_before + 1h) store(format::latest_generation, word_of(generated));
  store(format::stale_before, word_of(stale_before));
  store(*place, kept.trace.key);
  store(*place + 1, format::label_of(kept));
  if (kept.trace.is_bar) std::erase_if(bars_, [&](const auto& bar) { return bar.second < stale_before; });
  note_bar(kept);
}

std::optional<size_t> TraceFile::find_slot(WallTime stale_before) {
  MappedWords& file = file_.value();
  while (!is_out_of_room_) {
    const std::span<volatile uint64_t> words = file.words();
    if (cursor_ == words.size()) {
      // The ring grows if three in four of its slots are still needed, so that a free one is soon found.
      const size_t slots = (words.size() - format::first_slot) / 2;
      const size_t needed = std::exchange(needed_in_lap_, 0);
      const size_t more =
          std::min(slots_to_add(slots), settings_.most_slots - std::min(slots, settings_.most_slots));
      if (4 * needed > 3 * slots && more > 0 && file.grow_to(words.size() + 2 * more)) continue;
      is_out_of_room_ = 16 * needed > 15 * slots;
      cursor_ = format::first_slot;
      continue;
    }
    const size_t place = std::exchange(cursor_, cursor_ + 2);
    if (place % words_in_use == 0) file.move_on_to(place, 2 * words_in_use);
    if (words[place + 1] == 0) return place;
    const KeptTrace old = format::trace_in(words[place], words[place + 1]);
    if (old.trace.span.last < stale_before) {
      add_dropped(words, old.trace.span, [this](size_t at, uint64_t word) { store(at, word); });
      return place;
    }
    if (is_barred(old)) return place;
    ++needed_in_lap_;
  }
  return std::nullopt;
}

bool TraceFile::is_barred(const KeptTrace& kept) const {
  const auto bar = bars_.find({kept.memory, pipeline::DuplicateMemory::tag_of(kept.trace.key)});
  return !kept.trace.is_bar && bar != bars_.end() && kept.trace.span.last <= bar->second;
}

void TraceFile::note_bar(const KeptTrace& kept) {
  if (!kept.trace.is_bar) return;
  WallTime& until = bars_[{kept.memory, pipeline::DuplicateMemory::tag_of(kept.trace.key)}];
  until = std::max(until, kept.trace.span.last);
}

/// Records that a trace found no slot, so that a restart treats all messages up to now as possibly seen.
void TraceFile::note_loss() {
  lost_before_ = steady_now();
  store(format::lost_before, word_of(wall_now()));
  loss_log_.write(io::log::Level::error, [&] {
    return fmt::format(
        "{} cannot grow; is its disk full? Until it can, a restart loses the memory of verified messages",
        settings_.path.string());
  });
}

}  // namespace v2xauth::app
