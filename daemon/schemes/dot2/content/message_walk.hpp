#pragma once

#include "link/services/uper.hpp"
#include "schemes/dot2/content/ssp_table.hpp"

namespace v2xauth::dot2::content {

/// The widths in bits of types that several messages share (ETSI TS 102 894-2).
namespace width {
constexpr unsigned timestamp = 42;
constexpr unsigned latitude_and_longitude = 31 + 32;
constexpr unsigned altitude = 20 + 4;
constexpr unsigned reference_position = latitude_and_longitude + 3 * 12 + altitude;
constexpr unsigned delta_reference_position = 18 + 18 + 15;
constexpr unsigned heading = 12 + 7;
constexpr unsigned speed = 14 + 7;
}  // namespace width

/// Reads an ETSI message from after its ItsPduHeader, and checks each claim in it against the signer's SSP.
class MessageWalk : public link::UperReader {
 public:
  /// `ssp` is empty unless the signer has a bitmap.
  MessageWalk(ByteView message, const SspTable& table, ByteView ssp)
      : link::UperReader(message), table_(table), ssp_(ssp), version_(bits(8)) {
    skip(8 + 32);  // messageID and stationID.
  }

  /// The walk ends at the first claim that is denied.
  void claim(std::string_view name) {
    if (!ok() || table_.allows(ssp_, name)) return;
    denied_ += name;
    fail("a claim is denied");
  }
  /// Returns the name of the denied claim, or an empty string.
  std::string_view denied() const { return denied_; }

  /// An IVIM must name the provider that is in octets 1 to 3 of its SSP.
  void claim_provider(uint32_t provider) {
    if (ssp_.size() < 4 || big_endian(ssp_.subspan(1, 3)) != provider) claim("this serviceProviderId");
  }

  /// Marks a field whose width changed after protocol version 1, and fails for that version. Receivers
  /// disagree on which width applies, so the fields that follow could be read in two ways.
  void changed_after_version_1() {
    if (version_ == 1) fail("protocol version 1 has another layout");
  }

  /// Fails on an unknown extension of a type that the SSP governs, since it might need a permission.
  void unknown_addition() { fail("it has an extension that may need a permission"); }

 private:
  const SspTable& table_;
  ByteView ssp_;
  uint32_t version_;
  Detail denied_;
};

// Each function reads only as far as the last field that the SSP governs.
void walk_cam(MessageWalk& in);
void walk_denm(MessageWalk& in);
void walk_spatem(MessageWalk& in);
void walk_mapem(MessageWalk& in);
void walk_srem(MessageWalk& in);
void walk_ivim(MessageWalk& in);

}  // namespace v2xauth::dot2::content
