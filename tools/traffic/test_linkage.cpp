#include "tools/traffic/test_linkage.hpp"

#include "crypto/hash/hash.hpp"

namespace v2xauth::traffic {
namespace {

dot2::wire::LinkageEntry first_entry(const std::string& name) {
  const Bytes32 secret = crypto::sha256(as_bytes(name));
  dot2::wire::LinkageEntry entry{{{{.authority = 1}, {.authority = 2}}}, UINT16_MAX, pseudonyms_per_period};
  std::copy(secret.begin(), secret.begin() + 16, entry.seeds[0].value.begin());
  std::copy(secret.begin() + 16, secret.end(), entry.seeds[1].value.begin());
  return entry;
}

}  // namespace

uint16_t period_at(link::ItsTime time) {
  return static_cast<uint16_t>(time / (link::its_second * 7 * 24 * 3600));
}

dot2::wire::LinkageEntry linkage_entry(const std::string& name, uint16_t period) {
  dot2::wire::LinkageEntry entry = first_entry(name);
  entry.seeds = dot2::evolved(entry.seeds, period);
  return entry;
}

std::vector<dot2::wire::LinkageEntry> filler_entries(size_t count) {
  std::vector<dot2::wire::LinkageEntry> entries;
  while (entries.size() < count)
    entries.push_back(first_entry("\nmade up " + std::to_string(entries.size())));
  return entries;
}

LinkageSpec pseudonym_linkage(const std::string& device, uint16_t period, uint32_t index,
                              const std::string& group) {
  dot2::LinkageGenerator generator;
  LinkageSpec linkage{period, generator.values(linkage_entry(device, period).seeds, index, 1)[0]};
  if (group.empty()) return linkage;
  linkage.group_index = static_cast<uint32_t>(big_endian(ByteView(linkage.value).first(4)));
  linkage.group_value = generator.values(linkage_entry(group, period).seeds, linkage.group_index, 1)[0];
  return linkage;
}

}  // namespace v2xauth::traffic
