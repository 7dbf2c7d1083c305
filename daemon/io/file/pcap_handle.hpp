#pragma once

#include <fmt/format.h>
#include <pcap/pcap.h>

#include "base/error.hpp"
#include "base/handle.hpp"

/// The libpcap helpers that live capture, capture files and replay share.
namespace v2xauth::io {

using PcapHandle = Handle<pcap_t, pcap_close>;

inline std::string missing_privilege(std::string_view action) {
  return fmt::format(
      "no permission to {}: that needs the CAP_NET_RAW capability, or root; --udp needs neither", action);
}

/// Opens an interface with the settings that `configure` makes. `action` is the verb in error messages.
template <class Configure>
PcapHandle open_interface(const std::string& name, std::string_view action, const Configure& configure) {
  std::array<char, PCAP_ERRBUF_SIZE> reason{};
  PcapHandle handle(pcap_create(name.c_str(), reason.data()));
  if (!handle) throw Error(fmt::format("cannot {} {}: {}", action, name, reason.data()));
  configure(handle.get());
  const int status = pcap_activate(handle.get());
  if (status == PCAP_ERROR_PERM_DENIED) throw Error(missing_privilege(fmt::format("{} {}", action, name)));
  if (status < 0) {
    const char* const why = status == PCAP_ERROR ? pcap_geterr(handle.get()) : pcap_statustostr(status);
    throw Error(fmt::format("cannot {} {}: {}", action, name, why));
  }
  return handle;
}

inline std::string link_type_name(pcap_t* handle) {
  return pcap_datalink_val_to_description_or_dlt(pcap_datalink(handle));
}

}  // namespace v2xauth::io
