#pragma once

#include "schemes/dot2/wire/certificate.hpp"

/// The certificate trust lists of ETSI TS 102 941: what their signed data holds.
namespace v2xauth::dot2::wire {

enum class EtsiContent : uint8_t { revocation_list = 4, manager_list = 5, root_list = 6 };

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

  /// Adds a certificate, or else deletes one. Commands about addresses are left out.
  struct Command {
    Role role = Role::root;
    std::optional<Certificate> added;
    ByteView deleted;
  };

  /// A manager lists roots, and a root lists its authorities.
  bool is_from_manager = false;
  bool is_full = true;
  /// It wraps around.
  uint8_t sequence = 0;
  link::ItsTime next_update = 0;
  std::vector<Command> commands;
};

std::optional<Refusal> read_trust_list(ByteView payload, TrustList& list);

}  // namespace v2xauth::dot2::wire
