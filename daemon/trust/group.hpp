#pragma once

#include <deque>
#include <mutex>

#include "trust/hash_chain.hpp"
#include "trust/key_files.hpp"

namespace v2xauth::trust {

/// A member's hash chains: that of its key file, and those of the updates that it has taken. All calls come
/// from one thread, except those of chain_for_sending().
class Group {
 public:
  static constexpr size_t most_chains = 4;

  struct Held {
    std::shared_ptr<const HashChain> chain;
    /// A later generation has replaced it from this time on.
    wire::CompactTime replaced_at = wire::compact_time_limit;
  };

  explicit Group(GroupMember member);

  uint32_t number() const { return member_.terms.group; }
  uint32_t latest_generation() const { return latest_generation_; }
  /// Null if it is not held. It lasts until the next update.
  const Held* find(uint32_t generation) const;
  /// Throws an Error that says why there is none.
  std::shared_ptr<const HashChain> chain_for_sending(wire::CompactTime time) const;

  /// For an update of this group, from someone who may send one. Returns whether it has changed anything.
  bool take(const wire::KeyUpdate& update);

  /// The updates that made it what it is, as text.
  std::string saved_updates() const;
  /// Takes those of a file, if it exists. Throws an Error that names it if it holds anything else.
  void load_updates(const std::filesystem::path& file);

 private:
  GroupMember member_;
  uint32_t latest_generation_;
  std::deque<wire::KeyUpdate> taken_;

  /// Held to change the chains, and by other threads to read them.
  mutable std::mutex mutex_;
  /// From the oldest to the latest.
  std::vector<Held> chains_;
};

/// Where a member's updates are kept unless the operator says otherwise.
inline std::filesystem::path default_update_file(std::filesystem::path key_file) {
  return key_file.replace_extension(".updates");
}

}  // namespace v2xauth::trust
