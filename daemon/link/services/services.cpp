#include "link/services/services.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"
#include "link/writer.hpp"
#include "link/wsmp.hpp"

namespace v2xauth::link {
namespace {

constexpr uint16_t first_well_known_port = 2001;
constexpr uint16_t last_well_known_port = 2026;

// The namespace keeps the `using enum` names out of the rest of the file.
namespace table {
using enum Service::Family;
using enum Service::Kind;
using enum Service::Payload;
using Profile = Service::Profile;
// The table is searched linearly for every packet, so the busiest services come first.
constexpr auto services = std::to_array<Service>({
    {psid::cam, "cam", etsi, momentary, message, {2}, {cam_btp_port}, Profile::cam, std::chrono::seconds(2)},
    {psid::bsm, "bsm", ieee, momentary, message, {20}, {}, Profile::bsm},

    {psid::denm, "denm", etsi, standing, message, {1}, {2002}, Profile::denm},
    {psid::spatem, "spatem", etsi, momentary, message, {4}, {2004}},
    {psid::mapem, "mapem", etsi, standing, message, {5}, {2003}},
    {psid::ivim, "ivim", etsi, standing, message, {6}, {2006}},
    {psid::srem, "srem", etsi, momentary, message, {9}, {2007}},
    {141, "gn-mgmt", etsi, momentary, empty},  // Beacons and the location service.
    {637, "ssem", etsi, momentary, message, {10}, {2008}},
    {638, "vam", etsi, momentary, message, {16}, {2018}},
    {639, "cpm", etsi, momentary, message, {14}, {2009}},
    {640, "imzm", etsi, momentary, message, {15}, {2019}},
    {540801, "saem", etsi, momentary, message, {12}, {2005}},
    {540802, "rtcmem", etsi, momentary, message, {13}, {2013}},
    // The next six are `any`: no ASN.1 module was available to confirm that they start with an ItsPduHeader.
    {71, "avm", etsi, momentary, any, {}, {2026}},
    {1618, "mrs", etsi, momentary, any, {}, {2023}},
    {1619, "poim", etsi, standing, any, {3, 11}, {2010, 2025}},
    {1620, "rmo", etsi, momentary, any},
    {1621, "parking", etsi, standing, any, {3}, {2025}},
    {1622, "mdm", etsi, momentary, any},
    {psid::etsi_crl, "", etsi, standing, list, {}, {2015, 2021}},
    {psid::etsi_certificate_request, "", etsi, momentary, list, {}, {2016}},
    {psid::etsi_trust_list, "", etsi, standing, list, {}, {2014, 2022, 2024}},

    {39, "psm", ieee, momentary, message, {32}},
    {psid::spat, "spat", ieee, momentary, message, {19, 18, 30}},  // Real units also send MAP and SSM here.
    {131, "tim", ieee, standing, message, {31, 27, 33}},  // With road side alerts and road safety messages.
    {128, "rtcm", ieee, momentary, any, {28}},
    {144, "sdsm", ieee, momentary, message, {41}},
    {2113685, "ssm", ieee, momentary, message, {30}},
    {2113686, "srm", ieee, momentary, message, {29}},
    {2113687, "map", ieee, standing, message, {18}},
    {33, "", ieee, momentary, any, {20}, {}, Profile::bsm},  // The BSMs of vehicles with limited sensors,
    {34, "", ieee, momentary, any, {20}, {}, Profile::bsm},  // and of rail vehicles.
    {16514, "", ieee, standing, any, {31}},                  // Wyoming's distress notifications are TIMs.
    {psid::ieee_crl, "", ieee, standing, list, {}, {2015, 2021}},
});
}  // namespace table

constexpr Service unknown_service{.is_known = false};

template <class Test>
const Service* find_service(const Test& test) {
  const auto* const found = std::ranges::find_if(table::services, test);
  return found != table::services.end() ? found : nullptr;
}

}  // namespace

bool Service::may_use_btp_port(uint16_t port) const {
  return port < first_well_known_port || port > last_well_known_port ||
         std::ranges::count(btp_ports, port) > 0;
}

const Service& service_of(uint64_t psid) {
  const Service* const found = find_service([&](const Service& service) { return service.psid == psid; });
  return found != nullptr ? *found : unknown_service;
}

std::optional<uint64_t> parse_psid(std::string_view text) {
  const std::string lower = lower_case(trimmed(text));
  if (const Service* const named =
          find_service([&](const Service& service) { return !lower.empty() && service.name == lower; }))
    return named->psid;
  const bool is_hex = lower.starts_with("0x");
  const std::string_view digits = std::string_view(lower).substr(is_hex ? 2 : 0);
  uint32_t psid = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), psid, is_hex ? 16 : 10);
  return error == std::errc() && end == digits.end() ? std::optional<uint64_t>(psid) : std::nullopt;
}

std::vector<std::string_view> service_names() {
  std::vector<std::string_view> names;
  for (const Service& service : table::services) {
    if (!service.name.empty()) names.push_back(service.name);
  }
  return names;
}

std::string doubt_about_psid(uint64_t psid) {
  const Bytes encoding = Writer().number(psid, (std::bit_width(psid) + 7) / 8).bytes();
  Reader in(encoding);
  const Service& meant = service_of(read_psid(in));
  if (!in.ok() || !in.rest().empty() || meant.name.empty() || service_of(psid).is_known) return {};
  return fmt::format(
      "PSID {0:#x} ({0}) is no known service, but is the p-encoded form of PSID {1}; if you mean that, write "
      "{1} or {2}",
      psid, meant.psid, meant.name);
}

const Service* service_of_message(Service::Family family, uint64_t id) {
  const auto carries = [&](const Service& service) { return service.carries(family, id); };
  const Service* const owner =
      find_service([&](const Service& service) { return service.message_ids[0] == id && carries(service); });
  return owner != nullptr ? owner : find_service(carries);
}

const Service* service_of_btp_port(uint16_t port) {
  return find_service(
      [&](const Service& service) { return port != 0 && std::ranges::count(service.btp_ports, port) > 0; });
}

}  // namespace v2xauth::link
