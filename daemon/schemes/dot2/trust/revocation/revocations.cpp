#include "schemes/dot2/trust/revocation/revocations.hpp"

namespace v2xauth::dot2 {
namespace {

using Kind = wire::RevocationList::Kind;

HashedId10 padded(ByteView id) {
  HashedId10 whole{};
  std::copy_backward(id.begin(), id.end(), whole.end());
  return whole;
}

}  // namespace

void Revocations::index(List& entry, const wire::RevocationList& list, unsigned period) const {
  for (const ByteView id : list.ids) entry.ids.push_back(padded(id));
  std::sort(entry.ids.begin(), entry.ids.end());
  if (list.kind == Kind::linkage)
    entry.linkage = std::make_unique<LinkageIndex>(list, has_deadlines_, period);
}

void Revocations::add(const wire::RevocationList& list, const RevocationScope& scope, std::string source) {
  index(lists_.emplace_back(List{scope, std::move(source), list.kind, list.issued, list.is_full}), list,
        period_in_use_ >= std::max<unsigned>(list.period, 1) ? period_in_use_
                                                             : likely_period(list, wall_now()));
  ++generation_;
}

bool Revocations::add_heard(HeardList heard, bool can_wait) {
  if (std::ranges::any_of(lists_, [&](const List& other) { return other.heard && *other.heard == heard; }))
    return true;
  auto owned = std::make_unique<HeardList>(std::move(heard));
  const HeardList* const added = owned.get();
  wire::RevocationList list;
  if (wire::read_revocation_list(added->psid, added->payload, list)) return false;
  lists_.push_back({added->scope, "revoked by a list that was heard from " + to_hex(added->chain.back()),
                    list.kind, list.issued, list.is_full, std::move(owned)});
  if (this->heard().size() > limits::heard_revocation_lists) {
    const auto leaving = list_to_evict();
    const bool is_this_one = leaving->heard.get() == added;
    lists_.erase(leaving);
    if (is_this_one) return false;
  }
  index(lists_.back(), list, can_wait ? likely_period(list, wall_now()) : 0);
  ++generation_;
  return true;
}

std::vector<Revocations::List>::iterator Revocations::list_to_evict() {
  // A full list repeats every earlier entry whose certificate is still valid.
  const auto obsolete = std::ranges::find_if(lists_, [&](const List& list) {
    return list.heard && std::ranges::any_of(lists_, [&](const List& later) {
             return later.heard && later.is_full && later.issued > list.issued && later.kind == list.kind &&
                    later.heard->chain == list.heard->chain && later.scope == list.scope;
           });
  });
  if (obsolete != lists_.end()) return obsolete;
  const std::vector<const HeardList*> candidates = lists_of_heaviest_signer(heard());
  auto oldest = lists_.end();
  for (auto list = lists_.begin(); list != lists_.end(); ++list) {
    const bool is_candidate = std::ranges::count(candidates, list->heard.get()) > 0;
    if (is_candidate && (oldest == lists_.end() || list->issued <= oldest->issued)) oldest = list;
  }
  return oldest;
}

std::vector<const HeardList*> Revocations::heard() const {
  std::vector<const HeardList*> found;
  for (const List& list : lists_) {
    if (list.heard) found.push_back(list.heard.get());
  }
  return found;
}

void Revocations::adopt(Revocations loaded) {
  std::erase_if(lists_, [](const List& list) { return !list.heard; });
  std::move(loaded.lists_.begin(), loaded.lists_.end(), std::back_inserter(lists_));
  generation_ = std::max(generation_, loaded.generation_) + 1;
}

RevocationStatus Revocations::look_up(List& list, const Chain& chain, size_t depth, bool is_genuine) {
  const Certificate& certificate = chain[depth];
  if (!is_in_scope(list.scope, chain, depth)) return RevocationStatus::clear;
  if (list.linkage) {
    const std::optional<wire::Linkage>& linkage = certificate.fields().linkage;
    return linkage ? list.linkage->look_up(*linkage, is_genuine) : RevocationStatus::clear;
  }
  const size_t id_bytes = list.kind == Kind::etsi ? wire::hashed_id8_bytes : wire::hashed_id10_bytes;
  for (const ByteView alias : certificate.aliases()) {
    if (std::binary_search(list.ids.begin(), list.ids.end(), padded(alias.last(id_bytes))))
      return RevocationStatus::revoked;
  }
  return RevocationStatus::clear;
}

std::optional<Refusal> Revocations::check(const Chain& chain, bool is_genuine) {
  // A cached result covers its certificate and all above it, so start below the lowest one that is cached.
  size_t depth = 0;
  while (depth < chain.size() && !chain[depth].revocation.is_valid_for(generation_)) ++depth;
  std::optional<Refusal> refusal = depth < chain.size() ? chain[depth].revocation.refusal() : std::nullopt;

  while (depth-- > 0) {
    const bool link_is_genuine = is_genuine || !chain[depth].fields().implicit;
    bool all_answered = true;
    for (auto list = lists_.begin(); list != lists_.end() && !refusal; ++list) {
      const RevocationStatus listing = look_up(*list, chain, depth, link_is_genuine);
      if (listing == RevocationStatus::revoked)
        refusal = {Outcome::revoked, (describe(chain[depth]) += " is ") += list->source};
      all_answered = all_answered && listing != RevocationStatus::unknown;
    }
    if (!refusal && !all_answered) {
      if (!link_is_genuine) return std::nullopt;
      return Refusal{Outcome::overload,
                     "a revocation list is still being expanded for the certificate's period"};
    }
    chain[depth].revocation.set(generation_, refusal);
  }
  return refusal;
}

}  // namespace v2xauth::dot2
