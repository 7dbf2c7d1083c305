#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "schemes/keyed/hashchain/key.hpp"

namespace v2xauth::keyed {

/// A group member's hash chains: the one in its key file, and those from key updates. Only
/// chain_for_sending() may be called from other threads.
class Group {
 public:
  static constexpr size_t most_generations = 4;

  struct Held {
    /// Null until an update has had an entry for this member.
    std::shared_ptr<const HashChain> chain;
    /// The time from which a later generation replaces this chain.
    CompactTime replaced_at = compact_time_limit;
    /// The update part that delivered the chain, or else the first one seen. Unset for the key file's chain.
    std::optional<KeyUpdate> update;
  };

  enum class UpdateResult : uint8_t { changed, unchanged, out_of_date, conflicting };

  explicit Group(GroupMember member);

  uint32_t number() const { return member_.terms.group; }
  uint32_t member_number() const { return member_.number; }
  uint32_t latest_generation() const { return generations_.rbegin()->first; }
  /// Returns null if the member lacks this generation's chain. The pointer is valid until the next update.
  const Held* find(uint32_t generation) const;
  /// Returns the chain to sign with at `time`, or throws an Error that says why there is none.
  std::shared_ptr<const HashChain> chain_for_sending(CompactTime time) const;

  /// Applies an update of this group, whose sender the caller has authorised. Order does not matter.
  UpdateResult take(const KeyUpdate& update);

  /// Returns the updates that produced the current state.
  std::vector<KeyUpdate> updates() const;
  /// Returns updates() in hex, one to a line.
  std::string saved_updates() const;
  /// Applies the updates in a file, if it exists. Throws an Error that names the file if it is invalid.
  void load_updates(const std::filesystem::path& file);
  /// Like load_updates(), for text that was already read from `file`.
  void take_saved_updates(std::string_view text, const std::filesystem::path& file);

 private:
  GroupMember member_;
  /// Locked to change `generations_`, and by other threads to read it.
  mutable std::mutex mutex_;
  /// The most recent generations. Never empty.
  std::map<uint32_t, Held> generations_;
};

/// Where a member's updates are kept unless the operator says otherwise.
inline std::filesystem::path default_update_file(std::filesystem::path key_file) {
  return key_file.replace_extension(".updates");
}

/// Each signer of a group has a pseudonym of its own.
std::unique_ptr<scheme::Signer> make_hash_chain_signer(std::shared_ptr<const Group> group);

}  // namespace v2xauth::keyed
