#include "schemes/keyed/key_ring.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "schemes/keyed/key_files.hpp"

namespace v2xauth::keyed {

KeyRing::KeyRing(std::span<const KeySetting> settings) {
  for (const KeySetting& setting : settings) add(setting);
}

void KeyRing::add(const KeySetting& setting) {
  const KeyFile file = read_key_file(setting.file);
  std::unique_ptr<Key> key = verifying_key(file, setting);
  if (const Key* const other = find(key->scheme, key->id)) {
    throw Error(fmt::format("{} and {} are the same key or group; list it once, with all its PSIDs",
                            other->setting.file.string(), setting.file.string()));
  }
  if (const std::optional<std::string> line = groups_.add(*key)) descriptions_.push_back(*line);
  descriptions_.push_back(fmt::format("{} key {} speaks for PSID {}", kind_of(file), to_hex(name_of(file)),
                                      fmt::join(setting.psids, ", ")));
  const std::pair place(key->id, key->scheme);
  keys_[place] = std::move(key);
}

void KeyRing::adopt(KeyRing loaded) {
  for (const auto& [place, key] : loaded.keys_) {
    if (const Key* const old = find(key->scheme, key->id)) key->is_proven = old->is_proven;
  }
  loaded.retired_.merge(retired_);
  loaded.groups_.inherit(groups_);
  *this = std::move(loaded);
}

void KeyRing::narrow_to(std::span<const KeySetting> settings) {
  for (const auto& [place, key] : keys_) {
    KeySetting& own = key->setting;
    const auto setting = std::ranges::find(settings, own.file, &KeySetting::file);
    const bool stays = setting != settings.end() && !file_stamp(setting->file).empty();
    std::erase_if(own.psids,
                  [&](uint64_t psid) { return !stays || std::ranges::count(setting->psids, psid) == 0; });
    if (!stays || setting->update_psid != own.update_psid) own.update_psid.reset();
    if (own.psids.empty()) groups_.remove(*key);
  }
  std::erase_if(keys_, [](const auto& entry) { return entry.second->setting.psids.empty(); });
}

Key* KeyRing::find(std::string_view scheme, uint64_t id) const {
  const auto found = keys_.find({id, scheme});
  return found != keys_.end() ? found->second.get() : nullptr;
}

size_t KeyRing::table_bytes() const {
  size_t bytes = 0;
  for (const auto& [place, key] : keys_) bytes += key->table_bytes();
  return bytes;
}

}  // namespace v2xauth::keyed
