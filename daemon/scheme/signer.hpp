#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "crypto/signing_device.hpp"
#include "link/position.hpp"
#include "schemes/keyed/key_ring.hpp"

namespace v2xauth::scheme {

struct Message {
  uint64_t psid = 0;
  /// Under a structured Rapid key, the values joined by commas.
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
  /// What receivers report as `signer`, in hex. For a hash chain, without the generation.
  virtual std::string name() const = 0;
  /// Null unless the key is a structured one of Rapid Authentication.
  virtual const keyed::Schema* schema() const { return nullptr; }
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

/// May be called from any thread.
using Warn = std::function<void(const std::string&)>;

struct SignerFiles {
  std::filesystem::path key;
  /// For IEEE 1609.2.
  std::filesystem::path certificate;
  /// For a group. Empty for the default.
  std::filesystem::path updates;

  bool operator==(const SignerFiles&) const = default;
};

struct SignerOptions {
  /// Null for the CPU alone.
  std::shared_ptr<crypto::SigningDevice> device;
  Warn warn = [](const std::string&) {};
  /// A member of one of its groups follows the updates that it takes.
  keyed::KeyRing* ring = nullptr;
};

/// Throws an Error that names the file which cannot be used.
std::unique_ptr<Signer> open_signer(const SignerFiles& files, const SignerOptions& options = {});

/// Throws Error unless it fits a packet beside a certificate of this size.
void check_payload_size(const Message& message, size_t certificate_bytes);
/// What every compact packet must keep to.
void check_compact(const Message& message);

inline keyed::CompactTime compact_time_of(const Message& message) {
  return keyed::to_compact_time(message.time ? *message.time : wall_now());
}

}  // namespace v2xauth::scheme
