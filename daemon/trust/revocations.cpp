#include "trust/revocations.hpp"

namespace v2xauth::trust {
namespace {

using Kind = wire::RevocationList::Kind;

HashedId10 padded(ByteView id) {
  HashedId10 whole{};
  std::copy_backward(id.begin(), id.end(), whole.end());
  return whole;
}

}  // namespace

void Revocations::add(const wire::RevocationList& list, const RevocationScope& scope, std::string source) {
  List& added = lists_.emplace_back(List{scope, std::move(source), list.kind, list.issued});
  for (const ByteView id : list.ids) added.ids.push_back(padded(id));
  std::sort(added.ids.begin(), added.ids.end());
  if (list.kind == Kind::linkage)
    added.linkage = std::make_unique<LinkageIndex>(list, has_deadlines_, period_in_use_);
  ++generation_;
}

bool Revocations::add_heard(const wire::RevocationList& list, const RevocationScope& scope,
                            std::string source) {
  const auto was_heard = [](const List& other) { return other.was_heard; };
  if (static_cast<size_t>(std::ranges::count_if(lists_, was_heard)) >= limits::heard_revocation_lists) {
    // A full list repeats every earlier entry whose certificate is still valid.
    const auto obsolete = std::ranges::find_if(lists_, [&](const List& other) {
      return other.was_heard && list.is_full && other.scope == scope && other.kind == list.kind &&
             other.issued < list.issued;
    });
    if (obsolete == lists_.end()) return false;
    lists_.erase(obsolete);
  }
  add(list, scope, std::move(source));
  lists_.back().was_heard = true;
  return true;
}

void Revocations::adopt(Revocations loaded) {
  std::erase_if(lists_, [](const List& list) { return !list.was_heard; });
  std::move(loaded.lists_.begin(), loaded.lists_.end(), std::back_inserter(lists_));
  generation_ = std::max(generation_, loaded.generation_) + 1;
}

Listing Revocations::look_up(List& list, const Chain& chain, size_t depth, bool is_real) {
  const Certificate& certificate = chain[depth];
  if (!is_in_scope(list.scope, chain, depth)) return Listing::clear;
  if (list.linkage) {
    const std::optional<wire::Linkage>& linkage = certificate.fields().linkage;
    return linkage ? list.linkage->look_up(*linkage, is_real) : Listing::clear;
  }
  const size_t id_bytes = list.kind == Kind::etsi ? wire::hashed_id8_bytes : wire::hashed_id10_bytes;
  for (const ByteView alias : certificate.aliases()) {
    if (std::binary_search(list.ids.begin(), list.ids.end(), padded(alias.last(id_bytes))))
      return Listing::revoked;
  }
  return Listing::clear;
}

std::optional<Refusal> Revocations::check(const Chain& chain, bool is_real) {
  // A link's finding covers all above it, so the work starts below the lowest that has one.
  size_t depth = 0;
  while (depth < chain.size() && !chain[depth].revocation.rests_on(generation_)) ++depth;
  std::optional<Refusal> refusal = depth < chain.size() ? chain[depth].revocation.refusal() : std::nullopt;

  while (depth-- > 0) {
    const bool link_is_real = is_real || !chain[depth].fields().implicit;
    bool all_answered = true;
    for (auto list = lists_.begin(); list != lists_.end() && !refusal; ++list) {
      const Listing listing = look_up(*list, chain, depth, link_is_real);
      if (listing == Listing::revoked)
        refusal = {Outcome::revoked, (describe(chain[depth]) += " is ") += list->source};
      all_answered = all_answered && listing != Listing::unknown;
    }
    if (!refusal && !all_answered) {
      if (!link_is_real) return std::nullopt;
      return Refusal{Outcome::overload,
                     "a revocation list is still being expanded for the certificate's period"};
    }
    chain[depth].revocation.set(generation_, refusal);
  }
  return refusal;
}

}  // namespace v2xauth::trust
