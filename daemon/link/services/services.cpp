#include "link/services/services.hpp"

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
    {psid::bsm, "bsm", ieee, momentary, message, {20}},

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
    {623, "", etsi, momentary, list, {}, {2016}},  // Certificate requests.
    {psid::etsi_trust_list, "", etsi, standing, list, {}, {2014, 2022, 2024}},

    {39, "psm", ieee, momentary, message, {32}},
    {130, "spat", ieee, momentary, message, {19, 18, 30}},  // Real units also send MAP and SSM here.
    {131, "tim", ieee, standing, message, {31, 27, 33}},    // With road side alerts and road safety messages.
    {144, "sdsm", ieee, momentary, message, {41}},
    {2113685, "ssm", ieee, momentary, message, {30}},
    {2113686, "srm", ieee, momentary, message, {29}},
    {2113687, "map", ieee, standing, message, {18}},
    {33, "", ieee, momentary, any, {20}},    // The BSMs of vehicles with limited sensors,
    {34, "", ieee, momentary, any, {20}},    // and of rail vehicles.
    {16514, "", ieee, standing, any, {31}},  // Wyoming's distress notifications are TIMs.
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
