#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/handle.hpp"
#include "base/time.hpp"
#include "link/position.hpp"
#include "scheme/record.hpp"

namespace v2xauth::scheme {

struct Message {
  uint64_t psid = 0;
  /// For a Rapid key with a schema, the payload is the component values joined by commas.
  ByteView payload;
  /// The generation time. If unset, the time of signing is used.
  std::optional<WallTime> time;

  // For IEEE 1609.2 only.

  std::optional<link::Position> position;
  /// The payload of an ETSI service starts with its GeoNetworking and BTP headers already.
  bool has_headers = false;
  /// In metres above the WGS 84 ellipsoid. It goes with the position.
  double elevation = 0;
  std::optional<WallTime> expiry;
  /// In metres: the circle to which a DENM without headers is broadcast. Zero gives the default.
  uint32_t radius = 0;
  /// Attach the certificate even if it is not due, as a BSM with a critical event must.
  bool attaches_certificate = false;
  /// How deeply the payload is checked before it is signed, in place of the policy's depth.
  std::optional<ContentCheck> content_check;
};

/// From `start` up to, but not including, `end`.
struct SigningPeriod {
  WallTime start = WallTime::min();
  WallTime end = WallTime::max();

  bool contains(WallTime time) const { return start <= time && time < end; }
};

/// Signs messages with one key. Not thread-safe.
class Signer : public Interface {
 public:
  virtual std::string_view scheme() const = 0;
  /// Returns what receivers report as `signer`, in hex. A group's name leaves out the generation.
  virtual std::string name() const = 0;
  /// Whether a payload is a line of text, as it is under a key with a schema.
  virtual bool takes_text() const { return false; }
  /// Whether the signer has work for prepare_more(), so that it is worth keeping across a reload.
  virtual bool precomputes() const { return false; }

  /// Empty for a key without one. Any thread may call this and period().
  virtual ByteView certificate() const { return {}; }
  virtual SigningPeriod period() const { return {}; }
  /// Forgets what it has sent, since to its neighbours it is a new station again.
  virtual void start_afresh() {}

  /// Does one step of the precomputation that would otherwise delay signing. Returns false if none is left.
  virtual bool prepare_more() { return false; }
  /// Throws an Error that says why no message of this PSID can be signed.
  virtual void check_psid(uint64_t /*psid*/) const {}
  /// Throws an Error that says why the message cannot be signed, for reasons other than its PSID.
  virtual void check(const Message& message) const = 0;

  /// Runs check_psid() and check() on all messages first, and signs none if either throws.
  std::vector<Bytes> sign(std::span<const Message> messages);
  Bytes sign(const Message& message) { return std::move(sign(std::span(&message, 1))[0]); }

 private:
  virtual void sign_checked(std::span<const Message> messages, std::vector<Bytes>& packets) = 0;
};

struct SignerFiles {
  /// A file, a directory of IEEE 1609.2 certificates with their keys, or a PKCS #11 URI.
  std::filesystem::path key;
  /// Only IEEE 1609.2 keys have a certificate.
  std::filesystem::path certificate;
  /// The file of a group's key updates, or empty for the default.
  std::filesystem::path updates;

  bool operator==(const SignerFiles&) const = default;

  bool names_token() const { return key.native().starts_with("pkcs11:"); }
};

/// Throws Error unless the payload fits in a packet together with a certificate of this size.
void check_payload_size(const Message& message, size_t certificate_bytes);
}  // namespace v2xauth::scheme
