#pragma once

#include "schemes/dot2/wire/certificate.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

/// The signed content of the certificate trust lists (CTLs) of ETSI TS 102 941, clause 6.3.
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

  /// Adds or deletes one certificate. Commands about distribution centres are dropped.
  struct Command {
    Role role = Role::root;
    std::optional<Certificate> added;
    ByteView deleted;
  };

  /// A trust list manager (TLM) lists root CAs, and a root CA lists its subordinate CAs.
  bool is_from_manager = false;
  bool is_full = true;
  /// ctlSequence, which wraps around after 255.
  uint8_t sequence = 0;
  link::ItsTime next_update = 0;
  std::vector<Command> commands;
};

std::optional<Refusal> read_trust_list(ByteView payload, TrustList& list);

/// The files that a US SCMS hands out (IEEE 1609.2.1, CertManagementPdu), bare or as unsecured data.
enum class ScmsContent : uint8_t { composite_crl, chain_file, electors_list, list_signature, status };

struct ScmsFile {
  ScmsContent content;
  /// The body of a composite CRL starts with the count of its lists.
  ByteView body;
};

/// Returns nothing if the bytes do not start like an SCMS file.
std::optional<ScmsFile> scms_file_in(ByteView bytes);

/// The certificates in the body of a chain file, which follow the electors' list.
Certificates read_chain_file(Reader& in);

}  // namespace v2xauth::dot2::wire
