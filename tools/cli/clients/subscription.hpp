#pragma once

#include "io/output/filter.hpp"
#include "tools/cli/common/commands.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::cli {

/// Throws Error for a flag that the daemon would refuse.
inline v1::Subscribe subscription_for(const FilterOptions& options, bool with_signed_bytes) {
  v1::Subscribe subscription;
  io::Filter checked;
  for (const std::string& psid : options.psids) subscription.add_psids(app::psid_flag("--psid", psid));
  for (const std::string& sender : options.senders) checked.add_sender(*subscription.add_senders() = sender);
  for (const std::string& type : options.types) checked.add_type(*subscription.add_types() = type);
  if (!options.ssp.empty()) checked.set_ssp(options.ssp);
  subscription.set_ssp_value(std::string(as_text(checked.ssp_value)));
  subscription.set_ssp_mask(std::string(as_text(checked.ssp_mask)));
  subscription.set_send(options.send);
  subscription.set_copies(options.copies);
  subscription.set_with_signed_bytes(with_signed_bytes);
  subscription.set_several_to_a_packet(true);
  return subscription;
}

}  // namespace v2xauth::cli
