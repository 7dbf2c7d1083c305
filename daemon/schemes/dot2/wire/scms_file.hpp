#pragma once

#include "schemes/dot2/wire/signed_data.hpp"

/// The files that a US SCMS hands out (IEEE 1609.2.1, CertManagementPdu), bare or as unsecured data.
namespace v2xauth::dot2::wire {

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
