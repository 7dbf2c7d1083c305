#include "schemes/keyed/hashchain/membership.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace v2xauth::keyed {

std::unique_ptr<Key> GroupMember::verifying_key(KeySetting setting) const {
  if (setting.update_file.empty()) setting.update_file = default_update_file(setting.file);
  const auto group = std::make_shared<Group>(*this);
  group->load_updates(setting.update_file);
  return std::make_unique<Membership>(group, std::move(setting));
}

std::optional<std::string> Memberships::add(Key& key) {
  auto* const member = dynamic_cast<Membership*>(&key);
  if (member == nullptr) return std::nullopt;
  const KeySetting& setting = key.setting;
  for (const auto& [number, other] : by_number_) {
    if (other->setting.update_file == setting.update_file)
      throw Error(
          fmt::format("two groups keep their updates in {}; set update_file", setting.update_file.string()));
  }
  by_number_[key.id] = member;
  return fmt::format("group {:08x} is at generation {} by {}, and takes {}", key.id,
                     member->group->latest_generation(), setting.update_file.string(),
                     setting.update_psid ? fmt::format("updates on PSID {}", *setting.update_psid)
                                         : "no updates from the air");
}

void Memberships::inherit(Memberships& earlier) {
  on_update = std::move(earlier.on_update);
  for (const auto& [number, member] : by_number_) {
    if (!earlier.by_number_.contains(number)) continue;
    for (const KeyUpdate& update : earlier.by_number_.at(number)->group->updates()) {
      if (member->group->take(update) == Group::UpdateResult::changed && on_update)
        on_update(*member, update.terms.generation, Group::UpdateResult::changed);
    }
  }
}

bool Memberships::takes_updates_on(uint64_t psid) const {
  return std::ranges::any_of(by_number_,
                             [&](const auto& entry) { return entry.second->setting.update_psid == psid; });
}

std::string_view Memberships::take_update(uint64_t psid, ByteView payload) {
  if (by_number_.empty()) return {};
  if (payload.size() < 2 || big_endian(payload.first(2)) != compact_start(CompactType::key_update)) return {};
  Reader in(payload);
  const KeyUpdate update = read_key_update(in);
  if (!in.ok()) return "this key update is not applied, because it cannot be read";
  const auto found = by_number_.find(update.terms.group);
  if (found == by_number_.end()) return "this key update is for another group";
  const Membership* const entry = found->second;
  if (entry->setting.update_psid != psid)
    return "this key update is not applied, because it lacks the group's update_psid";
  const Group::UpdateResult taking = entry->group->take(update);
  if (on_update) on_update(*entry, update.terms.generation, taking);
  if (taking == Group::UpdateResult::out_of_date) return "this key update is out of date";
  if (taking == Group::UpdateResult::conflicting)
    return "this key update is not applied, because another chain has its generation";
  return entry->group->find(update.terms.generation) != nullptr
             ? "this key update is applied"
             : "this key update holds no key for this member";
}

}  // namespace v2xauth::keyed
