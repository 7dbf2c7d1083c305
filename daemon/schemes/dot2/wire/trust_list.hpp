#pragma once

#include "schemes/dot2/wire/certificate.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

/// The signed content of the certificate trust lists (CTLs) of ETSI TS 102 941, clause 6.3.
namespace v2xauth::dot2::wire {

enum class EtsiContent : uint8_t {
  revocation_list = 4,
  manager_list = 5,
  root_list = 6,
  manager_link = 10,
  root_link = 11,
  double_root_link = 12
};

/// Reads the start of an EtsiTs102941Data.
EtsiContent read_etsi_content_type(Reader& in);

/// Every view points into the bytes that were read.
struct TrustList {
  /// In the order of the alternatives on the wire.
  enum class Role : uint8_t {
    root,
    enrolment_authority,
    authorization_authority,
    distribution_centre,
    manager
  };

  /// Adds or deletes one certificate.
  struct Command {
    Role role = Role::root;
    std::optional<Certificate> added;
    ByteView deleted;
    /// Where a manager publishes, or an authority takes requests.
    std::string_view url;
  };

  /// A distribution centre, and the HashedId8 of each root whose lists it serves. With none, it is deleted.
  struct Centre {
    std::string_view url;
    std::vector<ByteView> roots;
  };

  /// A trust list manager (TLM) lists root CAs, and a root CA lists its subordinate CAs.
  bool is_from_manager = false;
  bool is_full = true;
  /// ctlSequence, which wraps around after 255.
  uint8_t sequence = 0;
  link::ItsTime next_update = 0;
  std::vector<Command> commands;
  std::vector<Centre> centres;
};

std::optional<Refusal> read_trust_list(ByteView payload, TrustList& list);

/// Reads a manager's link certificate (clause 6.4.2), and sets `successor` to the whole hash of the
/// certificate that it leads to.
std::optional<Refusal> read_manager_link(ByteView payload, ByteView& successor);

}  // namespace v2xauth::dot2::wire
