#pragma once

#include "base/bytes.hpp"
#include "base/outcome.hpp"
#include "base/time.hpp"
#include "crypto/job.hpp"

namespace v2xauth::schemes {

/// What is known about one frame. An empty or absent field does not apply. The views last until the
/// frame is freed, which is right after the sinks have seen it.
struct Record {
  uint64_t frame = 0;
  std::string_view origin;
  std::string_view scheme;
  Outcome outcome = Outcome::overload;
  std::string_view detail;
  /// The arithmetic alone, whatever the outcome.
  crypto::Verdict signature = crypto::Verdict::unchecked;
  ByteView signer;
  ByteView issuer;
  std::optional<uint64_t> psid;
  std::optional<uint16_t> btp_port;
  std::optional<ByteView> ssp;
  std::optional<ByteView> payload;
  /// The signed packet as it was received, without the headers around it.
  ByteView signed_bytes;
  /// "identity", "address" or "group". Only a verified frame proves anything.
  std::string_view proves;
  std::optional<WallTime> generated;
  std::optional<WallTime> received;
  std::optional<WallTime> deadline;
  /// The clock that judged freshness, if it is one under which a recording passes.
  std::string_view clock;
};

}  // namespace v2xauth::schemes
