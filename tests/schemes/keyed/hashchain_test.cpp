#include "schemes/keyed/hashchain/key_tree.hpp"
#include "schemes/keyed/key_files.hpp"
#include "schemes/keyed/key_ring.hpp"
#include "schemes/keyed/method.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

TEST_CASE("a packet whose chain is forgotten while it is in flight is revoked") {
  const TemporaryDirectory directory;
  const keyed::CompactTime now = keyed::to_compact_time(noon);
  keyed::GroupAuthority authority = keyed::new_group({0, 1, now, 1000, 10, 5}, 2);
  const keyed::KeyFile member = keyed::enrol(authority, 1);
  keyed::create_key_file(directory.path() / "member", member);
  keyed::KeyRing keys;
  keys.add({directory.path() / "member", {32}});
  const auto method = keyed::make_hash_chain_method(keys);

  const keyed::KeyName name = name_of(member);
  keyed::Membership& key = *keys.groups().by_number().begin()->second;
  scheme::Packet packet;
  packet.record.signer = name;
  packet.record.generated = packet.replay_entry.present = noon;
  for (int update = 0; update < 4; ++update) {
    CHECK_FALSE(method->revocation(key, packet));
    const keyed::Rekeying next = keyed::rekey(authority, {}, now + 1000, now + 2000);
    key.group->take(next.updates.at(0));
    authority = next.authority;
  }
  CHECK(method->revocation(key, packet).value().outcome == Outcome::revoked);
}

}  // namespace
}  // namespace v2xauth::test
