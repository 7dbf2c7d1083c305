#pragma once

#include <memory>
#include <string>
#include <vector>
#include "base/handle.hpp"

namespace v2xauth::cli {

/// One way of signing and verifying. Each call does a batch, and returns its size.
class Contender : public Interface {
 public:
  virtual size_t sign() = 0;
  /// Verifies the batch that was signed last. Throws Error if a signature is refused.
  virtual size_t verify() = 0;
  /// False if a timing must be limited to one batch, because signing uses up tokens that are slow to make.
  virtual bool can_sign_at_length() const { return true; }
};

struct NamedContender {
  std::string name;
  std::string label;
  std::unique_ptr<Contender> contender;
};

/// OpenSSL's RSA-2048, OpenSSL's ECDSA, and the forms of Rapid Authentication. This takes some seconds.
std::vector<NamedContender> make_contenders();

}  // namespace v2xauth::cli
