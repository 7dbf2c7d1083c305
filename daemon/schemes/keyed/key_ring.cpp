#include "schemes/keyed/key_ring.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "schemes/keyed/key_files.hpp"

namespace v2xauth::keyed {
namespace {

template <class Value>
void insert_once(std::map<uint64_t, Value>& entries, uint64_t name, Value value) {
  const std::filesystem::path file = value.setting.file;
  const auto [entry, is_new] = entries.emplace(name, std::move(value));
  if (is_new) return;
  throw Error(fmt::format("{} and {} are the same key or group; list it once, with all its PSIDs",
                          entry->second.setting.file.string(), file.string()));
}

void require_in_schema(const KeySetting& setting, const Schema& schema) {
  for (const uint64_t psid : setting.psids) {
    if (std::ranges::count(schema.psids(), psid) > 0) continue;
    throw Error(fmt::format("{} cannot speak for PSID {}, since its schema has only {}",
                            setting.file.string(), psid, fmt::join(schema.psids(), ", ")));
  }
}

}  // namespace

KeyRing::KeyRing(std::span<const KeySetting> settings) {
  for (const KeySetting& setting : settings) add(setting);
}

void KeyRing::adopt(KeyRing loaded) {
  const auto carry_over = [](const auto& old_entries, auto& new_entries, const auto& carry) {
    for (const auto& [name, old_entry] : old_entries) {
      auto* const entry = find(new_entries, name);
      if (entry == nullptr) continue;
      entry->is_proven = old_entry.is_proven;
      carry(old_entry, *entry);
    }
  };
  carry_over(dkema_, loaded.dkema_, [](const Dkema&, Dkema&) {});
  carry_over(rapid_, loaded.rapid_, [](const Rapid&, Rapid&) {});
  loaded.retired_.merge(retired_);
  carry_over(groups_, loaded.groups_, [this](const Membership& old, Membership& entry) {
    for (const KeyUpdate& update : old.group->updates()) {
      if (entry.group->take(update) == Group::Taking::changed && on_update)
        on_update(entry, update.terms.generation, Group::Taking::changed);
    }
  });
  loaded.on_update = std::move(on_update);
  *this = std::move(loaded);
}

void KeyRing::narrow_to(std::span<const KeySetting> settings) {
  const auto narrow = [&](auto& entries) {
    for (auto& [name, entry] : entries) {
      const auto setting = std::ranges::find(settings, entry.setting.file, &KeySetting::file);
      const bool stays = setting != settings.end() && !file_stamp(setting->file).empty();
      std::erase_if(entry.setting.psids,
                    [&](uint64_t psid) { return !stays || std::ranges::count(setting->psids, psid) == 0; });
      if (!stays || setting->update_psid != entry.setting.update_psid) entry.setting.update_psid.reset();
    }
    std::erase_if(entries, [](const auto& entry) { return entry.second.setting.psids.empty(); });
  };
  narrow(rapid_);
  narrow(groups_);
  narrow(dkema_);
}

void KeyRing::add(const KeySetting& setting) {
  const KeyFile file = read_key_file(setting.file);
  const KeyName name = name_of(file);
  if (const auto* member = std::get_if<GroupMember>(&file)) {
    add_group(setting, *member);
  } else if (const auto* rapid = std::get_if<RapidPublic>(&file)) {
    if (rapid->schema) require_in_schema(setting, *rapid->schema);
    insert_once(rapid_, big_endian(name), Rapid{{setting}, RapidPublicKey(*rapid)});
  } else if (const auto* dkema = std::get_if<DkemaSecret>(&file)) {
    insert_once(dkema_, big_endian(name),
                Dkema{{setting}, std::make_shared<crypto::dkema::Key>(dkema->secret)});
  } else {
    refuse_kind(setting.file, file,
                std::holds_alternative<RapidPrivate>(file) ? "verifying takes its public half, the .pub file"
                                                           : "verifying takes one from `v2xauth pki member`");
  }
  if (!std::holds_alternative<GroupMember>(file) && (setting.update_psid || !setting.update_file.empty()))
    refuse_kind(setting.file, file, "only a hash chain has updates");
  descriptions_.push_back(fmt::format("{} key {} speaks for PSID {}", kind_of(file), to_hex(name),
                                      fmt::join(setting.psids, ", ")));
}

void KeyRing::add_group(KeySetting setting, GroupMember member) {
  if (setting.update_file.empty()) setting.update_file = default_update_file(setting.file);
  const auto group = std::make_shared<Group>(std::move(member));
  group->load_updates(setting.update_file);
  if (setting.update_psid) update_psids_.push_back(*setting.update_psid);
  for (const auto& [number, other] : groups_) {
    if (number != group->number() && other.setting.update_file == setting.update_file)
      throw Error(
          fmt::format("two groups keep their updates in {}; set update_file", setting.update_file.string()));
  }
  descriptions_.push_back(fmt::format("group {:08x} is at generation {} by {}, and takes {}", group->number(),
                                      group->latest_generation(), setting.update_file.string(),
                                      setting.update_psid
                                          ? fmt::format("updates on PSID {}", *setting.update_psid)
                                          : "no updates from the air"));
  insert_once(groups_, group->number(), Membership{{std::move(setting)}, group});
}

size_t KeyRing::rapid_table_bytes() const {
  size_t bytes = 0;
  for (const auto& [name, entry] : rapid_) bytes += entry.key.hashes()->table().size_bytes();
  return bytes;
}

std::string_view KeyRing::take(const scheme::Record& record) {
  if (groups_.empty() || record.certificate == nullptr) return {};
  const ByteView payload = record.payload.value();
  if (payload.size() < 2 || big_endian(payload.first(2)) != compact_start(CompactType::key_update)) return {};
  Reader in(payload);
  const KeyUpdate update = read_key_update(in);
  if (!in.ok()) return "this key update is not applied, because it cannot be read";
  const Membership* const entry = find(groups_, update.terms.group);
  if (entry == nullptr) return "this key update is for another group";
  if (entry->setting.update_psid != record.psid)
    return "this key update is not applied, because it lacks the group's update_psid";
  const Group::Taking taking = entry->group->take(update);
  if (on_update) on_update(*entry, update.terms.generation, taking);
  if (taking == Group::Taking::out_of_date) return "this key update is out of date";
  if (taking == Group::Taking::conflicting)
    return "this key update is not applied, because another chain has its generation";
  return entry->group->find(update.terms.generation) != nullptr
             ? "this key update is applied"
             : "this key update holds no key for this member";
}

}  // namespace v2xauth::keyed
