#pragma once

#include "base/time.hpp"
#include "trust/trust_file.hpp"

namespace v2xauth::cli {

/// The certificates and lists at a URL. None of them is verified.
struct Download {
  /// Without any user name and password, so that it can be shown.
  std::string url;
  /// The HTTP status, or 0 if the server did not answer in full.
  long status = 0;
  /// Its `problem` also says why the download failed.
  trust::TrustFile file;

  bool has_failed() const { return !file.problem.empty(); }
  bool is_missing() const { return status == 404; }
  std::string failure(std::string_view reason) const { return url + ": " + std::string(reason); }
  std::string failure() const { return failure(file.problem); }
};

/// Gets a URL by HTTP or HTTPS, through the proxy that the environment names. It follows a redirect only to
/// the same server, since nobody has vouched for any other. Several threads may call this at once.
Download download(const std::string& url, size_t most_bytes, Microseconds timeout);

std::string without_credentials(const std::string& url);

/// Servers want ids in capitals (ETSI TS 102 941, annex D).
std::string capital_hex(ByteView id);

}  // namespace v2xauth::cli
