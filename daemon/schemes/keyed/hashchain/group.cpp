#include "schemes/keyed/hashchain/group.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "schemes/keyed/hashchain/key_tree.hpp"

namespace v2xauth::keyed {

Group::Group(GroupMember member)
    : member_(std::move(member)),
      generations_{{member_.terms.generation, {std::make_shared<HashChain>(member_.terms, member_.secret)}}} {
}

const Group::Held* Group::find(uint32_t generation) const {
  const auto found = generations_.find(generation);
  return found != generations_.end() && found->second.chain ? &found->second : nullptr;
}

std::shared_ptr<const HashChain> Group::chain_for_sending(CompactTime time) const {
  const auto text = [](CompactTime when) { return to_iso8601(from_compact_time(when)); };
  const std::scoped_lock lock(mutex_);
  const Held* started = nullptr;
  std::optional<CompactTime> first_start;
  for (const auto& [generation, held] : generations_) {
    if (!held.chain) continue;
    if (held.chain->terms().start <= time) started = &held;
    if (!first_start) first_start = held.chain->terms().start;
  }
  if (started == nullptr && first_start) throw Error("the hash chain starts only at " + text(*first_start));
  if (started == nullptr || time >= started->replaced_at)
    throw Error(
        "the hash chain has been replaced, and no update has given this member the next; is it revoked?");
  if (time >= started->chain->terms().end())
    throw Error("the hash chain ended at " + text(started->chain->terms().end()) +
                "; the group needs `v2xauth pki rekey`");
  return started->chain;
}

Group::UpdateResult Group::take(const KeyUpdate& update) {
  const uint32_t generation = update.terms.generation;
  if (generation < generations_.begin()->first) return UpdateResult::out_of_date;
  const auto known = generations_.find(generation);
  if (known != generations_.end()) {
    const Held& held = known->second;
    if (held.update ? held.update->header() != update.header() : member_.terms.start != update.terms.start)
      return UpdateResult::conflicting;
    if (held.chain) return UpdateResult::unchanged;
  }
  const std::optional<Secret32> secret = unwrap_secret(member_, update);
  if (!secret && known != generations_.end()) return UpdateResult::unchanged;
  const auto chain = secret ? std::make_shared<HashChain>(update.terms, *secret) : nullptr;

  const std::scoped_lock lock(mutex_);
  generations_[generation] = {.chain = chain, .update = update};
  CompactTime end = compact_time_limit;
  for (auto later = generations_.rbegin(); later != generations_.rend(); ++later) {
    Held& held = later->second;
    held.replaced_at = end;
    if (held.update) end = std::min(end, held.update->earlier_end);
  }
  if (generations_.size() > most_generations) generations_.erase(generations_.begin());
  return UpdateResult::changed;
}

std::vector<KeyUpdate> Group::updates() const {
  std::vector<KeyUpdate> taken;
  for (const auto& [generation, held] : generations_) {
    if (held.update) taken.push_back(*held.update);
  }
  return taken;
}

std::string Group::saved_updates() const {
  std::string text;
  for (const KeyUpdate& update : updates()) text += to_hex(update.encoding()) + '\n';
  return text;
}

void Group::load_updates(const std::filesystem::path& file) {
  std::error_code reported_by_the_read;
  if (std::filesystem::status(file, reported_by_the_read).type() == std::filesystem::file_type::not_found)
    return;
  take_saved_updates(decode_text(read_file(file, limits::trust_file_bytes)), file);
}

void Group::take_saved_updates(std::string_view text, const std::filesystem::path& file) {
  size_t line_number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++line_number;
    if (line.empty() || line[0] == '#') continue;
    const Bytes bytes = from_hex(line).value_or(Bytes());
    Reader in(bytes);
    const KeyUpdate update = read_key_update(in);
    if (!in.ok() || update.terms.group != number()) {
      throw Error(fmt::format("{}, line {}: this is not a key update of group {:08x}, in hex", file.string(),
                              line_number, number()));
    }
    if (take(update) == UpdateResult::conflicting) {
      throw Error(fmt::format("{}, line {}: another chain has generation {} already", file.string(),
                              line_number, update.terms.generation));
    }
  }
}

}  // namespace v2xauth::keyed
