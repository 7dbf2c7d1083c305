#include "app/state/state_keeper.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.hpp"
#include "crypto/hash/hash.hpp"
#include "link/writer.hpp"

namespace v2xauth::app {
namespace {

using Files = std::map<std::string, FileWriter::Content>;

/// The kinds of state file. Each is the start of a file name.
constexpr const char* good_copy = "copy";
constexpr const char* retired_key = "retired";
constexpr const char* key_updates = "updates";

std::string name_from(ByteView bytes) { return to_hex(ByteView(crypto::sha256(bytes)).first(8)); }

std::string name_of(const keyed::Group& group) { return fmt::format("{:08x}", group.number()); }

template <class Take>
void for_each_whole(const Files& files, const Take& take) {
  for (const auto& [name, content] : files) {
    if (content) take(*content);
  }
}

uint64_t windows_hash_of(const Config& config) {
  link::Writer out;
  out.number(config.policy.freshness.neighbor_discovery.max_age.count(), 8);
  for (const auto& [psid, window] : config.policy.freshness.by_psid) {
    if (window.is_binding) out.number(psid, 8).number(window.max_age.count(), 8);
  }
  return big_endian(ByteView(crypto::sha256(out.bytes())).first(8));
}

void log_update(const keyed::Membership& member, uint32_t generation) {
  const keyed::Group& group = *member.group;
  if (group.find(generation) != nullptr) {
    io::log::info(fmt::format("group {:08x} has a new chain, generation {}", group.number(), generation));
  } else {
    io::log::warning(
        fmt::format("generation {} of group {:08x} has so far brought no key for {}; is it revoked?",
                    generation, group.number(), member.setting.file.string()));
  }
}

}  // namespace

verifier::TrustSettings remembered_trust(const Config& config, std::vector<std::string>& warnings) {
  const std::filesystem::path directory = state_directory_of(config);
  verifier::TrustSettings settings{.has_deadlines = true};
  for_each_whole(read_state(directory, good_copy, warnings), [&](const Bytes& content) {
    const auto path_end = std::ranges::find(content, 0);
    if (path_end != content.end())
      settings.copies[{content.begin(), path_end}] = std::make_shared<Bytes>(path_end + 1, content.end());
  });
  for_each_whole(read_state(directory, trust::heard_authority, warnings),
                 [&](const Bytes& content) { settings.heard_authorities.push_back(content); });
  return settings;
}

void restore_key_updates(const Config& config, keyed::KeyRing& keys, std::vector<std::string>& warnings) {
  if (keys.groups().by_number().empty()) return;
  const std::filesystem::path directory = state_directory_of(config);
  const Files saved = read_state(directory, key_updates, warnings);
  for (const auto& [number, member] : keys.groups().by_number()) {
    const auto file = saved.find(name_of(*member->group));
    if (file != saved.end() && file->second)
      member->group->take_saved_updates(as_text(*file->second),
                                        directory / fmt::format("{}-{}", key_updates, file->first));
  }
}

StateKeeper::StateKeeper(const Config& config, JudgingClock clock, verifier::Trust& trust,
                         pipeline::Pipeline& pipeline)
    : trust_(trust), directory_(state_directory_of(config)) {
  // The limit leaves room for a few full duplicate memories, and for free slots among them.
  const size_t most_slots = std::max<size_t>(8 * config.duplicate_entries, 1 << 16);
  pipeline::PastRuns past;
  traces_.emplace(TraceFile::Settings{directory_.path() / "duplicates", directory_.may_have_a_past(),
                                      windows_hash_of(config), most_slots},
                  past);
  // Under a clock for recordings, a recording that is played again after a restart should pass again.
  if (!clock.admits_recordings()) pipeline.resume(past, *traces_);
  restore();
  trust_.keys().groups().on_update = std::bind_front(&StateKeeper::note_update, this);
  save_changes();
}

void StateKeeper::restore() {
  std::vector<std::string> warnings;
  std::vector<std::string> reported_already;
  const std::filesystem::path& path = directory_.path();
  for (const trust::Learned& learned : learned_)
    for_each_whole(
        read_state(path, learned.kind, learned.kind == trust::heard_authority ? reported_already : warnings),
        learned.restore);
  // The file's name alone identifies the key, so damaged content cannot bring a retired key back.
  for (const auto& [name, content] : read_state(path, retired_key, reported_already))
    trust_.keys().retire(big_endian(from_hex(name).value_or(Bytes())));
  const Files standing_in = read_state(path, key_updates, reported_already);
  for (const auto& [number, member] : trust_.keys().groups().by_number()) {
    if (standing_in.contains(name_of(*member->group))) save_update(*member);
  }
  for (const std::string& warning : warnings) io::log::warning(warning);
}

void StateKeeper::note_update(const keyed::Membership& member, uint32_t generation,
                              keyed::Group::UpdateResult taking) {
  if (taking == keyed::Group::UpdateResult::changed) {
    log_update(member, generation);
    save_update(member);
  }
  if (taking != keyed::Group::UpdateResult::conflicting) return;
  conflict_log_.write(io::log::Level::warning, [&] {
    return fmt::format(
        "group {:08x} has two chains of generation {}, and keeps the first; rekey from that one's authority",
        member.group->number(), generation);
  });
}

void StateKeeper::save_update(const keyed::Membership& member) {
  std::filesystem::path file = member.setting.update_file;
  // The default update file is beside the key, where the systemd service cannot write.
  if (file == keyed::default_update_file(member.setting.file) &&
      access(absolute(file).parent_path().c_str(), W_OK) != 0)
    file.clear();
  directory_.keep_elsewhere(file, as_bytes(member.group->saved_updates()), key_updates,
                            name_of(*member.group));
}

void StateKeeper::save_changes() {
  const auto save = [&](std::string_view kind, uint64_t changes, const auto& add_files) {
    if (std::exchange(saved_at_[kind], changes) == changes) return;
    Files files;
    add_files(files);
    directory_.keep_exactly(std::string(kind), files);
  };
  for (const trust::Learned& learned : learned_) {
    save(learned.kind, learned.changes(), [&](Files& files) {
      for (const Bytes& item : learned.items()) files[name_from(item)] = std::make_shared<Bytes>(item);
    });
  }
  save(retired_key, trust_.keys().retired().size(), [&](Files& files) {
    for (const uint64_t name : trust_.keys().retired())
      files[fmt::format("{:016x}", name)] = std::make_shared<Bytes>();
  });
  save(good_copy, trust_.loadings(), [&](Files& files) {
    for (const auto& [path, items] : trust_.findings().copies)
      files[name_from(as_bytes(path))] =
          std::make_shared<Bytes>(link::Writer().raw(as_bytes(path)).u8(0).raw(*items).bytes());
  });
}

void StateKeeper::review() {
  try {
    if (!traces_->is_working()) directory_.repair();
    traces_->review();
  } catch (const Error& error) {
    // Another daemon has recreated the directory in the meantime, and now holds the lock.
    repair_log_.write(io::log::Level::error, [&] { return std::string(error.what()); });
  }
}

}  // namespace v2xauth::app
