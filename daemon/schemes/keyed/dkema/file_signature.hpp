#pragma once

#include <filesystem>
#include <string>

#include "base/files.hpp"
#include "crypto/mac/dkema.hpp"
#include "schemes/keyed/envelope.hpp"

namespace v2xauth::keyed {

/// A detached DKEMA tag over a file of any size.
struct FileSignature {
  KeyName name{};
  uint32_t psid = 0;
  CompactTime time = 0;
  crypto::dkema::Nonce nonce{};
  Bytes32 tag{};

  std::string to_text() const;
  /// Throws an Error that names the file if it does not hold a valid signature encoding.
  static FileSignature read(const std::filesystem::path& file);

  /// Computes the expected tag by streaming a file, or standard input if `file` is "-".
  Secret32 tag_for(const std::filesystem::path& file, const crypto::dkema::Key& key,
                   crypto::dkema::Absorber& absorber) const;
};

}  // namespace v2xauth::keyed
