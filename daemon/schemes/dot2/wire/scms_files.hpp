#pragma once

#include "schemes/dot2/wire/signed_data.hpp"

/// The files that a US Security Credential Management System hands out (IEEE 1609.2.1, CertManagementPdu).
/// Every view points into the bytes that were read.
namespace v2xauth::dot2::wire {

enum class ScmsContent : uint8_t { composite_crl, chain_file, electors_list, list_signature, status };

constexpr uint8_t scms_version = 2;
constexpr unsigned certificate_management_interface = 4;
constexpr uint8_t full_list_type = 1;
constexpr size_t series_bytes = 8;
constexpr size_t elector_hash_bytes = 48;
constexpr size_t root_hash_bytes = 32;

struct ScmsFile {
  ScmsContent content;
  /// From the start of the ScmsPdu, and from the start of its content. Both run to the end of the input.
  ByteView pdu;
  ByteView body;
  /// The length of the unsecured data around the file, header included. Zero for a bare file.
  size_t wrapped_bytes = 0;
};

/// Returns nothing if the bytes do not start like an SCMS file, bare or as unsecured data.
std::optional<ScmsFile> scms_file_in(ByteView bytes);

/// MultiSignedCtl: the roots that the electors trust, and the electors who may sign the next list.
struct ElectorsList {
  /// The whole ScmsPdu.
  ByteView encoding;
  ByteView to_be_signed;
  ByteView series;
  uint16_t sequence = 0;
  link::ItsTime effective = 0;
  /// The hashes of certificates.
  std::vector<ByteView> electors;
  std::vector<ByteView> roots;
  std::vector<ByteView> removed_roots;
  /// How many electors must sign the next list. If absent, as many as had to sign this one.
  std::optional<size_t> quorum;
  /// No signature covers these.
  Certificates certificates;
  std::vector<SignedData> signatures;
};

/// `in` must be at the start of the file's body.
ElectorsList read_electors_list(const ScmsFile& file, Reader& in);

/// Whether the payload is a ToBeSignedCtlSignature for this list, given the list's hash in 48 bytes.
bool signs_list(ByteView payload, const ElectorsList& list, ByteView hash);

/// CertificateManagementInfoStatus: when each of a provider's files last changed.
struct ScmsStatus {
  struct Entry {
    /// The CRACA and series of a revocation list, or the series and sequence number of an electors' list.
    ByteView id;
    uint16_t number = 0;
    link::ItsTime changed = 0;
  };

  std::vector<Entry> revocation_lists;
  std::vector<Entry> electors_lists;
  link::ItsTime chain_file = 0;
};

ScmsStatus read_scms_status(Reader& in);

}  // namespace v2xauth::dot2::wire
