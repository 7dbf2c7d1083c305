#pragma once

#include "schemes/dot2/wire/scms_files.hpp"
#include "tools/traffic/dot2_writer.hpp"

/// Writes the files of IEEE 1609.2.1. Each function but the last returns a bare ScmsPdu.
namespace v2xauth::traffic {

struct ElectorsListSpec {
  Bytes series;
  uint16_t sequence = 0;
  link::ItsTime effective = 0;
  /// Certificates.
  std::vector<Bytes> electors;
  std::vector<Bytes> roots;
  std::vector<Bytes> removed_roots;
  std::optional<int8_t> quorum;
};

Bytes sign_electors_list(const ElectorsListSpec& spec, const std::vector<Credential>& signers);

Bytes chain_file(ByteView electors_list, const std::vector<Bytes>& certificates);
Bytes composite_crl(ByteView electors_list, const std::vector<Bytes>& revocation_lists);

/// Wraps a file as a registration authority hands it out.
Bytes as_unsecured_data(ByteView file);

Bytes sign_status_file(const dot2::wire::ScmsStatus& status, const Credential& signer);

}  // namespace v2xauth::traffic
