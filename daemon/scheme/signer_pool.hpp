#pragma once

#include <atomic>
#include <map>

#include "scheme/signer.hpp"

namespace v2xauth::scheme {

struct PoolMember {
  std::shared_ptr<Signer> signer;
  /// The PSIDs that it may serve. Empty means all that it can sign.
  std::vector<uint64_t> psids;
  /// Another thread sets this if the certificate turns out to be revoked or bad.
  std::atomic<bool> is_refused = false;

  bool serves(uint64_t psid) const { return psids.empty() || std::ranges::count(psids, psid) > 0; }
};
using PoolMembers = std::vector<std::shared_ptr<PoolMember>>;

/// The end of the time for which, from `now` on, some member can sign the PSID without a gap. It is `now` if
/// none can.
WallTime signing_end(const PoolMembers& members, uint64_t psid, WallTime now);

/// The signers of one station. It keeps to a signer until that ends, is refused, or is changed on request,
/// and uses it for every service that it can serve. So a station has one identity at a time wherever that is
/// possible.
class SignerPool final : public Signer {
 public:
  explicit SignerPool(PoolMembers members);

  /// Takes over which signers are in use, so that loading the files again changes no pseudonym.
  void continue_from(const SignerPool& earlier);

  /// Returns the signer for a message whose time is set, or throws an Error that says why there is none. If
  /// `id` is not empty, only the signer of that name is considered.
  Signer& choose(const Message& message, std::string_view id = {});
  bool has(std::string_view id) const;

  /// A change of pseudonym has two steps, so that the caller can get its new addresses ready in between. The
  /// old signer stays in use until commit_change(). The first two return the new one's name, and throw Error.
  std::string prepare_change(uint64_t psid, WallTime now);
  std::string commit_change(WallTime now);
  void abort_change() { prepared_.clear(); }

  std::string_view scheme() const override { return first().scheme(); }
  std::string name() const override { return in_use_.empty() ? first().name() : in_use_[0]; }
  ByteView certificate() const override { return first().certificate(); }
  bool prepare_more() override;
  void check(const Message& message) const override { find(timed(message), {}); }

 private:
  static Message timed(Message message);
  const Signer& first() const { return *members_.at(0)->signer; }
  bool is_in_use(const PoolMember& member) const;
  /// Those that can sign the PSID at that time, in order of preference.
  std::vector<PoolMember*> candidates(uint64_t psid, WallTime time) const;
  Signer& find(const Message& message, std::string_view id) const;
  void sign_checked(std::span<const Message> messages, std::vector<Bytes>& packets) override;

  PoolMembers members_;
  /// By name, in the order in which they were taken up.
  std::vector<std::string> in_use_;
  std::string prepared_;
  /// The number of the change that put each signer aside. The one that has rested longest is used next.
  std::map<std::string, uint64_t> put_aside_;
  uint64_t changes_ = 0;
  size_t prepared_members_ = 0;
};

}  // namespace v2xauth::scheme
