#include "io/netlink/neighbour_table.hpp"

#include <linux/neighbour.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <algorithm>

#include "base/handle.hpp"

namespace v2xauth::io {
namespace {

using Message = Handle<nl_msg, nlmsg_free>;

/// Builds the message by hand, because libnl's neighbour objects lack the protocol number.
Message neighbour_message(int command, int flags, const Binding* subject) {
  Message message(nlmsg_alloc_simple(command, flags));
  const bool installs = command == RTM_NEWNEIGH;
  ndmsg header{.ndm_family = AF_INET6, .ndm_ifindex = subject != nullptr ? subject->interface_index : 0};
  if (installs) {
    header.ndm_state = NUD_PERMANENT;
    header.ndm_flags = subject->is_router ? NTF_ROUTER : 0;
  }
  const auto put = [&](int type, ByteView bytes) {
    return nla_put(message.get(), type, static_cast<int>(bytes.size()), bytes.data()) == 0;
  };
  if (!message || nlmsg_append(message.get(), &header, sizeof header, NLMSG_ALIGNTO) != 0 ||
      (subject != nullptr && !put(NDA_DST, subject->address)) ||
      (installs &&
       !(put(NDA_LLADDR, subject->link_layer_address) && put(NDA_PROTOCOL, {&NeighbourTable::protocol, 1}))))
    throw std::bad_alloc();
  return message;
}

ByteView attribute(nl_msg* message, int type) {
  const nlattr* const found = nlmsg_find_attr(nlmsg_hdr(message), sizeof(ndmsg), type);
  return found != nullptr
             ? ByteView(static_cast<const uint8_t*>(nla_data(found)), static_cast<size_t>(nla_len(found)))
             : ByteView();
}

/// True if the status says that the entry or its interface does not exist.
bool is_absent(int status) { return status == -NLE_OBJ_NOTFOUND || status == -NLE_NODEV; }

}  // namespace

NeighbourTable::NeighbourTable() {
  // Tests for the privilege, which the kernel checks before it finds that the interface does not exist.
  const Binding nowhere{.interface_index = INT32_MAX};
  const int status = exchange(RTM_DELNEIGH, 0, &nowhere);
  if (!is_absent(status)) netlink::check(status, "install neighbours");
}

int NeighbourTable::exchange(int command, int flags, const Binding* subject, std::vector<Entry>* entries) {
  const auto collect = [](nl_msg* answer, void* list) -> int {
    const auto& header = *static_cast<const ndmsg*>(nlmsg_data(nlmsg_hdr(answer)));
    Entry entry{.binding = {header.ndm_ifindex, to_ipv6(attribute(answer, NDA_DST))},
                .is_fixed = (header.ndm_state & (NUD_PERMANENT | NUD_NOARP)) != 0 ||
                            (header.ndm_flags & NTF_EXT_LEARNED) != 0};
    entry.binding.is_router = (header.ndm_flags & NTF_ROUTER) != 0;
    entry.has_our_protocol = entry.is_fixed && big_endian(attribute(answer, NDA_PROTOCOL)) == protocol;
    const ByteView link_layer_address = attribute(answer, NDA_LLADDR);
    if (link_layer_address.size() == entry.binding.link_layer_address.size())
      std::ranges::copy(link_layer_address, entry.binding.link_layer_address.begin());
    if (list != nullptr) static_cast<std::vector<Entry>*>(list)->push_back(entry);
    return NL_OK;
  };
  if (!socket_) socket_ = netlink::connect_to_routing();
  nl_socket_modify_cb(socket_.get(), NL_CB_VALID, NL_CB_CUSTOM, collect, entries);
  int status = nl_send_auto(socket_.get(), neighbour_message(command, flags, subject).get());
  if (status >= 0) status = nl_recvmsgs_default(socket_.get());
  // The answer to a query for one entry is followed by a separate acknowledgement.
  if (status >= 0 && command == RTM_GETNEIGH && subject != nullptr) status = nl_wait_for_ack(socket_.get());
  if (status < 0 && !is_absent(status)) socket_.reset();  // Half an answer may be left.
  return status;
}

std::optional<NeighbourTable::Entry> NeighbourTable::find(const Binding& binding) {
  std::vector<Entry> entries;
  const int status = exchange(RTM_GETNEIGH, 0, &binding, &entries);
  if (!is_absent(status)) netlink::check(status, "look up a neighbour");
  return entries.empty() ? std::nullopt : std::optional(entries[0]);
}

bool NeighbourTable::install(const Binding& binding, const std::optional<Binding>& earlier) {
  const std::optional<Entry> present = find(binding);
  if (present && present->is_fixed && !(earlier && present->is(*earlier))) return false;
  Binding wanted = binding;
  wanted.is_router = binding.is_router || (present && present->binding.is_router);
  netlink::check(exchange(RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE, &wanted), "install a neighbour");
  return true;
}

void NeighbourTable::remove(const Binding& binding) {
  const std::optional<Entry> present = find(binding);
  if (!present || !present->is(binding)) return;
  const int status = exchange(RTM_DELNEIGH, 0, &binding);
  if (!is_absent(status)) netlink::check(status, "remove a neighbour");
}

void NeighbourTable::remove_leftovers(int interface_index) {
  std::vector<Entry> entries;
  netlink::check(exchange(RTM_GETNEIGH, NLM_F_DUMP, nullptr, &entries), "list the neighbours");
  for (const Entry& entry : entries) {
    if (entry.has_our_protocol && entry.binding.interface_index == interface_index) remove(entry.binding);
  }
}

}  // namespace v2xauth::io
