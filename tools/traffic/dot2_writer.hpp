#pragma once

#include "schemes/dot2/sending/signed_data_writer.hpp"
#include "schemes/dot2/trust/revocation/linkage.hpp"
#include "tools/traffic/awareness.hpp"

/// Writes IEEE 1609.2 certificates.
namespace v2xauth::traffic {

using dot2::Credential;
using dot2::load_certificate;
using dot2::load_credential;
using dot2::MessageSpec;

constexpr uint32_t hours_in_a_year = 8766;
using dot2::sign_message;

struct PermissionSpec {
  uint64_t psid;
  std::optional<Bytes> bitmap_ssp;
  std::optional<Bytes> opaque_ssp;
};

struct RangeSpec {
  uint64_t psid;
  /// The value and the mask are both empty if any SSP may be granted.
  Bytes bitmap_value;
  Bytes bitmap_mask;
};

struct IssuingSpec {
  /// Empty means all PSIDs.
  std::vector<RangeSpec> ranges;
  int8_t min_chain_length = 1;
  int8_t chain_length_range = 0;
};

struct LinkageSpec {
  uint16_t period = 0;
  dot2::LinkageValue value{};
  uint32_t group_index = 0;
  std::optional<dot2::LinkageValue> group_value;
};

struct CertificateSpec {
  /// Empty for a pseudonym certificate.
  std::string name;
  /// Rounded down to a second.
  link::ItsTime start = 0;
  /// Above 65,535, rounded down to whole years.
  uint32_t hours = 0;
  std::vector<PermissionSpec> permissions;
  std::vector<IssuingSpec> issuing;
  /// An implicit certificate must use its issuer's curve.
  Curve curve = Curve::nist_p256;
  bool implicit = false;
  /// An encoded GeographicRegion, or empty for none.
  Bytes region;
  /// Linkage data, which identifies the certificate in place of a name.
  std::optional<LinkageSpec> linkage;
  /// Unless it is 0, the root of the issuer's chain is named as the CRACA.
  uint16_t crl_series = 0;
  /// Adds the assurance level and the key for encrypted requests that a European authority has (ETSI TS 103
  /// 097, clause 7.2.4). Nobody keeps that key's secret.
  bool is_european_authority = false;
};

/// Certifies a new key. Without an issuer, the certificate is self-signed.
Credential issue(const CertificateSpec& spec, const Credential* issuer);

Bytes single_hop_broadcast(const VehicleState& sender, uint16_t btp_port, ByteView message);

/// Both wrap a signed packet in a broadcast Ethernet frame, whose source address comes from the station id.
Bytes geonetworking_frame(uint32_t station_id, ByteView secured);
Bytes wsmp_frame(uint32_t station_id, uint64_t psid, ByteView secured);

}  // namespace v2xauth::traffic
