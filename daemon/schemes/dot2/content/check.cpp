#include "schemes/dot2/content/ssp_table.hpp"

#include "base/format_detail.hpp"
#include "link/services/message_type.hpp"
#include "schemes/dot2/content/message_walk.hpp"

namespace v2xauth::dot2::content {
namespace {

std::optional<Refusal> check_ssp(const SspTable& table, const link::Service& service,
                                 const wire::Permission& permission, ByteView payload) {
  // ETSI's SSPs are bitmaps. No other kind gives any special permission.
  const bool is_bitmap = permission.kind == wire::Permission::Kind::bitmap;
  MessageWalk in(payload, table, is_bitmap ? permission.ssp : ByteView());
  table.walk(in);
  if (in.ok()) return std::nullopt;
  return Refusal{
      Outcome::not_permitted,
      in.denied().empty()
          ? format_detail("the {} cannot be read as far as its SSP governs: {}", service.name, in.problem())
          : format_detail("the {} has {}, which {}", service.name, in.denied(),
                          is_bitmap ? "the signer's SSP does not allow" : "takes a bitmap SSP")};
}

}  // namespace

std::optional<Refusal> check_payload(const link::Service& service, const wire::Permission& permission,
                                     ByteView payload, scheme::ContentCheck most, const SspTable* table,
                                     std::optional<scheme::ContentCheck>& checked) {
  using Payload = link::Service::Payload;
  checked = scheme::ContentCheck::none;
  if (most == scheme::ContentCheck::none) return std::nullopt;
  if (service.payload == Payload::any || service.payload == Payload::list)
    return link::check_not_foreign(service, payload);

  checked = scheme::ContentCheck::type;
  if (auto refusal = link::check_type(service, payload)) return refusal;
  if (table == nullptr) table = standard_ssp_table(permission.psid);
  if (table == nullptr || most == scheme::ContentCheck::type) return std::nullopt;
  checked = scheme::ContentCheck::ssp;
  return check_ssp(*table, service, permission, payload);
}

}  // namespace v2xauth::dot2::content
