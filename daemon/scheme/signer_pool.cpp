#include "scheme/signer_pool.hpp"

#include <fmt/format.h>

#include <random>
#include <utility>

#include "base/error.hpp"

namespace v2xauth::scheme {

WallTime signing_end(const PoolMembers& members, uint64_t psid, WallTime now) {
  std::vector<SigningPeriod> periods;
  for (const auto& member : members) {
    if (member->serves(psid) && !member->is_refused) periods.push_back(member->signer->period());
  }
  std::ranges::sort(periods, {}, &SigningPeriod::start);
  for (const SigningPeriod& period : periods) {
    if (period.contains(now)) now = period.end;
  }
  return now;
}

SignerPool::SignerPool(PoolMembers members) : members_(std::move(members)) {
  // A station that began with the same pseudonym after every start could be recognised by it.
  std::ranges::shuffle(members_, std::mt19937(std::random_device()()));
}

void SignerPool::continue_from(const SignerPool& earlier) {
  in_use_ = earlier.in_use_;
  prepared_ = earlier.prepared_;
  changes_ = earlier.changes_;
  for (const auto& member : members_) {
    if (const auto found = earlier.put_aside_.find(member->signer->name()); found != earlier.put_aside_.end())
      put_aside_.insert(*found);
  }
}

bool SignerPool::has(std::string_view id) const {
  return std::ranges::any_of(members_, [&](const auto& member) { return member->signer->name() == id; });
}

bool SignerPool::is_in_use(const PoolMember& member) const {
  return std::ranges::count(in_use_, member.signer->name()) > 0;
}

std::vector<PoolMember*> SignerPool::candidates(uint64_t psid, WallTime time) const {
  using Rank = std::tuple<ptrdiff_t, uint64_t, Microseconds>;
  std::multimap<Rank, PoolMember*> ranked;
  bool is_served = false;
  bool has_refused = false;
  for (const auto& member : members_) {
    if (!member->serves(psid)) continue;
    is_served = true;
    const SigningPeriod period = member->signer->period();
    if (!period.contains(time)) continue;
    has_refused = has_refused || member->is_refused;
    if (member->is_refused) continue;
    const std::string name = member->signer->name();
    const auto aside = put_aside_.find(name);
    ranked.emplace(Rank{std::ranges::find(in_use_, name) - in_use_.begin(),
                        aside != put_aside_.end() ? aside->second : 0, time - period.end},
                   member.get());
  }
  if (!is_served) throw Error(fmt::format("no [[signer]] has PSID {}", psid));
  if (ranked.empty() && has_refused)
    throw Error(fmt::format("every current certificate for PSID {} is revoked or bad", psid));
  if (ranked.empty())
    throw Error(fmt::format("no certificate for PSID {} is valid at {}", psid, to_iso8601(time)));
  std::vector<PoolMember*> ordered;
  for (const auto& [rank, member] : ranked) ordered.push_back(member);
  return ordered;
}

Signer& SignerPool::find(const Message& message, std::string_view id) const {
  std::vector<PoolMember*> usable = candidates(message.psid, message.time.value());
  // Receivers end a message with its certificate, so in the hour in which two weeks overlap, the later one
  // serves.
  if (message.expiry)
    std::stable_partition(usable.begin(), usable.end(), [&](const PoolMember* member) {
      return member->signer->period().end >= *message.expiry;
    });
  std::exception_ptr first_refusal;
  for (const PoolMember* member : usable) {
    if (!id.empty() && member->signer->name() != id) continue;
    try {
      member->signer->check_psid(message.psid);
      member->signer->check(message);
      return *member->signer;
    } catch (const Error&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (first_refusal) std::rethrow_exception(first_refusal);
  throw Error(fmt::format("{} cannot sign PSID {} now", id, message.psid));
}

Signer& SignerPool::choose(const Message& message, std::string_view id) {
  Signer& signer = find(message, id);
  if (!id.empty() || std::ranges::count(in_use_, signer.name()) > 0) return signer;
  std::erase_if(in_use_, [&](const std::string& name) {
    return std::ranges::none_of(members_, [&](const auto& member) {
      return member->signer->period().contains(*message.time) && member->signer->name() == name;
    });
  });
  in_use_.push_back(signer.name());
  return signer;
}

std::string SignerPool::prepare_change(uint64_t psid, WallTime now) {
  const std::vector<PoolMember*> usable = candidates(psid, now);
  const auto next =
      std::ranges::find_if(usable, [&](const PoolMember* member) { return !is_in_use(*member); });
  if (next == usable.end())
    throw Error(fmt::format("there is no other current certificate for PSID {}", psid));
  return prepared_ = (*next)->signer->name();
}

std::string SignerPool::commit_change(WallTime now) {
  std::string name = std::exchange(prepared_, {});
  if (name.empty()) throw Error("no change has been prepared");
  const auto next = std::ranges::find_if(members_, [&](const auto& member) {
    return member->signer->period().contains(now) && !member->is_refused && member->signer->name() == name;
  });
  if (next == members_.end()) throw Error(name + " can no longer be used; prepare the change again");
  ++changes_;
  for (const std::string& old : std::exchange(in_use_, {name})) put_aside_[old] = changes_;
  (*next)->signer->start_afresh();
  return name;
}

bool SignerPool::prepare_more() {
  for (; prepared_members_ < members_.size(); ++prepared_members_) {
    try {
      if (members_[prepared_members_]->signer->prepare_more()) return true;
    } catch (const Error&) {
      ++prepared_members_;
      throw;
    }
  }
  return false;
}

Message SignerPool::timed(Message message) {
  if (!message.time) message.time = wall_now();
  return message;
}

void SignerPool::sign_checked(std::span<const Message> messages, std::vector<Bytes>& packets) {
  for (const Message& given : messages) {
    const Message message = timed(given);
    packets.push_back(choose(message).sign(message));
  }
}

}  // namespace v2xauth::scheme
