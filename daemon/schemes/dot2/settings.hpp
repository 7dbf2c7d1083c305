#pragma once

#include <map>

#include "schemes/dot2/content/ssp_table.hpp"

namespace v2xauth::dot2 {

struct Settings {
  /// The operator's tables, by PSID, in place of the standard ones.
  std::map<uint64_t, content::SspTable> ssp_tables;

  bool operator==(const Settings&) const = default;
};

}  // namespace v2xauth::dot2
