#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "link/position.hpp"

namespace v2xauth::scheme {

struct Message {
  uint64_t psid = 0;
  /// Under a key with a schema, the values joined by commas.
  ByteView payload;
  /// Without one, it is the moment of signing.
  std::optional<WallTime> time;

  // For IEEE 1609.2 only.

  std::optional<link::Position> position;
  /// The payload of an ETSI service starts with its GeoNetworking and BTP headers already.
  bool has_headers = false;
};

/// Makes packets under one key. It is for one thread at a time.
class Signer {
 public:
  Signer() = default;
  Signer(const Signer&) = delete;
  Signer& operator=(const Signer&) = delete;
  virtual ~Signer() = default;

  virtual std::string_view scheme() const = 0;
  /// What receivers report as `signer`, in hex. For a group, without the generation.
  virtual std::string name() const = 0;
  /// Whether a payload is a line of text, as it is under a key with a schema.
  virtual bool takes_text() const { return false; }
  /// Whether the signer has work for prepare_more(), so that it is worth keeping across a reload.
  virtual bool precomputes() const { return false; }

  /// Does a piece of the slow work that would otherwise delay messages, and returns false if there was none.
  virtual bool prepare_more() { return false; }
  /// Throws an Error that says why no message of this PSID can be signed.
  virtual void check_psid(uint64_t /*psid*/) const {}
  /// Throws an Error that says why it cannot be signed, apart from that.
  virtual void check(const Message& message) const = 0;

  /// Throws as those two do, and then signs none.
  std::vector<Bytes> sign(std::span<const Message> messages);
  Bytes sign(const Message& message) { return std::move(sign(std::span(&message, 1))[0]); }

 private:
  virtual void sign_checked(std::span<const Message> messages, std::vector<Bytes>& packets) = 0;
};

struct SignerFiles {
  std::filesystem::path key;
  /// For IEEE 1609.2.
  std::filesystem::path certificate;
  /// For a group. Empty for the default.
  std::filesystem::path updates;

  bool operator==(const SignerFiles&) const = default;
};

/// Throws Error unless it fits a packet beside a certificate of this size.
void check_payload_size(const Message& message, size_t certificate_bytes);
}  // namespace v2xauth::scheme
