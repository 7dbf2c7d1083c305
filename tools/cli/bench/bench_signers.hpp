#pragma once

#include <memory>
#include <string>
#include <vector>

namespace v2xauth::cli {

/// One way of signing and verifying. Each call does a batch, and returns its size.
class Contender {
 public:
  Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  virtual size_t sign() = 0;
  /// Those that were signed last. Throws Error if it refuses one.
  virtual size_t verify() = 0;
  /// False if a timing has to make do with one batch, since that uses up tokens which are slow to make.
  virtual bool can_sign_at_length() const { return true; }
};

struct NamedContender {
  std::string name;
  std::string label;
  std::unique_ptr<Contender> contender;
};

/// OpenSSL's RSA-2048, OpenSSL's ECDSA, and then the forms of Rapid Authentication. It takes some seconds.
std::vector<NamedContender> make_contenders();

}  // namespace v2xauth::cli
