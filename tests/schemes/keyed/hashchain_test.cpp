#include "schemes/keyed/method.hpp"
#include "tests/support/harness.hpp"
#include "schemes/keyed/key_files.hpp"
#include "schemes/keyed/hashchain/key_tree.hpp"

namespace v2xauth::test {
namespace {

TEST_CASE("a packet whose chain is forgotten while it is in flight is revoked") {
  const TemporaryDirectory directory;
  const wire::CompactTime now = wire::to_compact_time(noon);
  trust::GroupAuthority authority = trust::new_group({0, 1, now, 1000, 10, 5}, 2);
  const trust::KeyFile member = trust::enrol(authority, 1);
  trust::create_key_file(directory.path() / "member", member);
  trust::KeyRing keys;
  keys.add({directory.path() / "member", {32}});
  const auto method = schemes::make_hash_chain_method(keys);

  const wire::KeyName name = trust::name_of(member);
  schemes::Packet packet;
  packet.record.signer = name;
  packet.record.generated = packet.sighting.present = noon;
  for (int update = 0; update < 4; ++update) {
    CHECK_FALSE(method->revocation(packet));
    const trust::Rekeying next = trust::rekey(authority, {}, now + 1000, now + 2000);
    keys.group(name)->group->take(next.updates.at(0));
    authority = next.authority;
  }
  CHECK(method->revocation(packet).value().outcome == Outcome::revoked);
}

}  // namespace
}  // namespace v2xauth::test
