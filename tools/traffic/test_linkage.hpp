#pragma once

#include "tools/traffic/dot2_writer.hpp"

/// Linkage values for tests. The seeds of a device or a group are derived from its name, so that whoever
/// knows the name can revoke it. Periods are weeks.
namespace v2xauth::traffic {

constexpr uint8_t pseudonyms_per_period = 20;

uint16_t period_at(link::ItsTime time);

/// The entry that revokes all certificates of the device or group `name` from `period` on.
dot2::wire::LinkageEntry linkage_entry(const std::string& name, uint16_t period);

/// Entries that match no certificate, to make a list long.
std::vector<dot2::wire::LinkageEntry> filler_entries(size_t count);

LinkageSpec pseudonym_linkage(const std::string& device, uint16_t period, uint32_t index,
                              const std::string& group = {});

}  // namespace v2xauth::traffic
