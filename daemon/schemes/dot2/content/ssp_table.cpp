#include "schemes/dot2/content/ssp_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "schemes/dot2/content/message_walk.hpp"

namespace v2xauth::dot2::content {
namespace {

// One row for each octet. Vanetza, Veloce and Wireshark confirm the CAM's order, but not that a vehicleRole
// needs the same bit as its container. Veloce confirms the DENM's, which also fits a production car's SSP.
// The SPATEM's and the MAPEM's rest on one second-hand account. The IVIM's, with its rule on the provider,
// and the SREM's are unconfirmed.
// clang-format off
const SspTable cam_table{walk_cam, 1, {
    "tollingZone", "publicTransport", "specialTransport", "dangerousGoods", "roadWork", "rescue", "emergency", "safetyCar",
    "closedLanes", "requestForRightOfWay", "requestForFreeCrossingAtATrafficLight", "noPassing", "noPassingForTrucks",
        "speedLimit", "twoWheeler", "cyclist"}};

const SspTable denm_table{walk_denm, 1, {
    "cause1", "cause2", "cause3", "cause6", "cause9", "cause10", "cause11", "cause12",
    "cause14", "cause15", "cause17", "cause18", "cause19", "cause26", "cause27", "cause91",
    "cause92", "cause93", "cause94", "cause95", "cause96", "cause97", "cause98", "cause99",
    "cause5", "cause7", "cause28", "cause100"}};

const SspTable spatem_table{walk_spatem, 1, {"states", "activePrioritizations", "maneuverAssistList"}};

const SspTable mapem_table{walk_mapem, 1, {"intersections", "roadSegments"}};

const SspTable ivim_table{walk_ivim, 4, {
    "viennaConvention", "dangerWarning", "regulatory", "informative", "publicFacilities", "ambientCondition",
        "roadCondition", "itisCodes",
    "laneStatus", "rcc", "tc", "lac", "negation", "avc", "mlc", "rsc"},
    {"anyCatalogue", "supplementaryPanel", "isc"}};

const SspTable srem_table{walk_srem, 1, {
    "requests", "publicTransport", "specialTransport", "dangerousGoods", "roadWork", "roadRescue", "emergency", "safetyCar",
    "truck", "motorcycle", "police", "fire", "ambulance", "dot", "transit", "slowMoving",
    "cyclist", "pedestrian", "military", "tram", "ocit"},
    {"basicVehicle", "none-unknown", "roadSideSource", "stopNgo", "nonMotorized"}};
// clang-format on

bool is_a_cause(std::string_view name) {
  for (unsigned code = 0; code <= UINT8_MAX; ++code) {
    if (name == fmt::format("cause{}", code)) return true;
  }
  return false;
}

}  // namespace

bool SspTable::allows(ByteView ssp, std::string_view claim) const {
  const auto bit = static_cast<size_t>(std::ranges::find(bits, claim) - bits.begin());
  if (bit == bits.size()) return std::ranges::count(free, claim) > 0;
  const size_t octet = first_octet + bit / 8;
  return octet < ssp.size() && (ssp[octet] & 0x80U >> bit % 8) != 0;
}

SspTable SspTable::with_bits(std::vector<std::string> other_bits) const {
  std::vector<std::string> known = bits;
  known.insert(known.end(), free.begin(), free.end());
  for (const std::string& name : other_bits) {
    if (name.empty()) continue;
    if (std::ranges::count(other_bits, name) > 1) throw Error(fmt::format("\"{}\" comes twice", name));
    if (walk == walk_denm && !is_a_cause(name))
      throw Error(fmt::format("\"{}\" is not one of cause0 to cause255", name));
    if (walk != walk_denm && std::ranges::count(known, name) == 0)
      throw Error(fmt::format("\"{}\" is not one of {}", name, fmt::join(known, ", ")));
  }
  return {walk, first_octet, std::move(other_bits), free};
}

const SspTable* standard_ssp_table(uint64_t psid) {
  switch (psid) {
    case link::psid::cam: return &cam_table;
    case link::psid::denm: return &denm_table;
    case link::psid::spatem: return &spatem_table;
    case link::psid::mapem: return &mapem_table;
    case link::psid::ivim: return &ivim_table;
    case link::psid::srem: return &srem_table;
    default: return nullptr;
  }
}

}  // namespace v2xauth::dot2::content
