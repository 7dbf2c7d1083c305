#include "schemes/dot2/trust/revocation/heard_list.hpp"

#include <map>

#include "link/writer.hpp"

namespace v2xauth::dot2 {
namespace {

HashedId8 read_id(Reader& in) {
  HashedId8 id{};
  std::ranges::copy(in.take(id.size()), id.begin());
  return id;
}

}  // namespace

Bytes HeardList::encoding() const {
  link::Writer out;
  out.u32(psid).raw(scope.authority).raw(scope.craca).u8(scope.series ? 1 : 0).u16(scope.series.value_or(0));
  out.u8(chain.size());
  for (const HashedId8& id : chain) out.raw(id);
  return out.raw(payload).bytes();
}

std::optional<HeardList> HeardList::decode(ByteView encoding) {
  Reader in(encoding);
  HeardList list{.psid = in.u32()};
  list.scope.authority = read_id(in);
  list.scope.craca = read_id(in);
  const bool has_series = in.u8() != 0;
  if (const uint16_t series = in.u16(); has_series) list.scope.series = series;
  for (size_t left = in.u8(); left > 0; --left) list.chain.push_back(read_id(in));
  append(list.payload, in.rest());
  return in.ok() && !list.chain.empty() ? std::optional(list) : std::nullopt;
}

std::vector<const HeardList*> lists_of_heaviest_signer(std::vector<const HeardList*> lists) {
  for (size_t depth = 0;; ++depth) {
    std::vector<const HeardList*> own;
    std::map<HashedId8, std::vector<const HeardList*>> branches;
    for (const HeardList* list : lists)
      (depth < list->chain.size() ? branches[list->chain[depth]] : own).push_back(list);
    const auto heaviest =
        std::ranges::max_element(branches, {}, [](const auto& branch) { return branch.second.size(); });
    if (heaviest == branches.end() || heaviest->second.size() < own.size()) return own;
    lists = heaviest->second;
  }
}

}  // namespace v2xauth::dot2
