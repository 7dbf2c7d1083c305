#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "schemes/keyed/hashchain/hash_chain.hpp"
#include "schemes/keyed/hashchain/key.hpp"

namespace v2xauth::keyed {

/// A member's hash chains: that of its key file, and those of the updates that it has taken. All calls come
/// from one thread, except those of chain_for_sending().
class Group {
 public:
  static constexpr size_t most_generations = 4;

  struct Held {
    /// Null while no update has had an entry for this member.
    std::shared_ptr<const HashChain> chain;
    /// A later generation has replaced it from this time on.
    CompactTime replaced_at = compact_time_limit;
    /// The part that brought the chain, or else the first. The key file's generation has none.
    std::optional<KeyUpdate> update;
  };

  enum class Taking : uint8_t { changed, unchanged, out_of_date, conflicting };

  explicit Group(GroupMember member);

  uint32_t number() const { return member_.terms.group; }
  uint32_t member_number() const { return member_.number; }
  uint32_t latest_generation() const { return generations_.rbegin()->first; }
  /// Null unless its chain is held. It lasts until the next update.
  const Held* find(uint32_t generation) const;
  /// Throws an Error that says why there is none.
  std::shared_ptr<const HashChain> chain_for_sending(CompactTime time) const;

  /// For an update of this group, from someone who may send one. The order of updates makes no difference.
  Taking take(const KeyUpdate& update);

  /// Those that made it what it is.
  std::vector<KeyUpdate> updates() const;
  /// The same as text.
  std::string saved_updates() const;
  /// Takes those of a file, if it exists. Throws an Error that names it if it holds anything else.
  void load_updates(const std::filesystem::path& file);
  /// The same for the text of such a file.
  void take_saved_updates(std::string_view text, const std::filesystem::path& file);

 private:
  GroupMember member_;
  /// Held to change the generations, and by other threads to read them.
  mutable std::mutex mutex_;
  /// The latest that are known. It is never empty.
  std::map<uint32_t, Held> generations_;
};

/// Where a member's updates are kept unless the operator says otherwise.
inline std::filesystem::path default_update_file(std::filesystem::path key_file) {
  return key_file.replace_extension(".updates");
}

}  // namespace v2xauth::keyed
