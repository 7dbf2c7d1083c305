#include "trust/group.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "trust/key_tree.hpp"

namespace v2xauth::trust {

Group::Group(GroupMember member)
    : member_(std::move(member)),
      latest_generation_(member_.terms.generation),
      chains_{{std::make_shared<HashChain>(member_.terms, member_.secret)}} {}

const Group::Held* Group::find(uint32_t generation) const {
  for (const Held& held : chains_) {
    if (held.chain->terms().generation == generation) return &held;
  }
  return nullptr;
}

std::shared_ptr<const HashChain> Group::chain_for_sending(wire::CompactTime time) const {
  const auto text = [](wire::CompactTime when) { return to_iso8601(wire::from_compact_time(when)); };
  const std::scoped_lock lock(mutex_);
  const auto held = std::find_if(chains_.rbegin(), chains_.rend(),
                                 [&](const Held& one) { return one.chain->terms().start <= time; });
  if (held == chains_.rend())
    throw Error("the hash chain starts only at " + text(chains_[0].chain->terms().start));
  if (time >= held->replaced_at) {
    throw Error("the hash chain was replaced at " + text(held->replaced_at) +
                ", and no update has given this member the next; is it revoked?");
  }
  if (time >= held->chain->terms().end())
    throw Error("the hash chain ended at " + text(held->chain->terms().end()) +
                "; the group needs `v2xauth pki rekey`");
  return held->chain;
}

bool Group::take(const wire::KeyUpdate& update) {
  const uint32_t generation = update.terms.generation;
  if (generation < latest_generation_ || find(generation) != nullptr) return false;
  const std::optional<Secret32> secret = unwrap_secret(member_, update);
  if (!secret && generation == latest_generation_) return false;
  const auto chain = secret ? std::make_shared<HashChain>(update.terms, *secret) : nullptr;

  latest_generation_ = generation;
  // Each generation comes from two parts at most: the first that was heard, and this member's own.
  if (taken_.size() == 2 * most_chains) taken_.pop_front();
  taken_.push_back(update);

  const std::scoped_lock lock(mutex_);
  for (Held& held : chains_) held.replaced_at = std::min(held.replaced_at, update.earlier_end);
  if (chain) chains_.push_back({chain});
  if (chains_.size() > most_chains) chains_.erase(chains_.begin());
  return true;
}

std::string Group::saved_updates() const {
  std::string text;
  for (const wire::KeyUpdate& update : taken_) text += to_hex(update.encoding()) + '\n';
  return text;
}

void Group::load_updates(const std::filesystem::path& file) {
  std::error_code reported_by_the_read;
  if (std::filesystem::status(file, reported_by_the_read).type() == std::filesystem::file_type::not_found)
    return;
  const std::string text = decode_text(read_file(file, limits::trust_file_bytes));
  size_t line_number = 0;
  for (const std::string_view line : split(text, text.find('\n') != std::string::npos ? '\n' : '\r')) {
    ++line_number;
    if (line.empty() || line[0] == '#') continue;
    const Bytes bytes = from_hex(line).value_or(Bytes());
    Reader in(bytes);
    const wire::KeyUpdate update = wire::read_key_update(in);
    if (!in.ok() || update.terms.group != number()) {
      throw Error(fmt::format("{}, line {}: this is not a key update of group {:08x}, in hex", file.string(),
                              line_number, number()));
    }
    take(update);
  }
}

}  // namespace v2xauth::trust
