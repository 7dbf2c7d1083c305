#pragma once

#include "scheme/signer.hpp"
#include "schemes/keyed/rapid/checked_roots.hpp"
#include "schemes/keyed/rapid/public_key.hpp"
#include "schemes/keyed/rapid/token_pool.hpp"

namespace v2xauth::keyed {

/// Returns a function that makes tokens with `roots`, in batches that grow to its best size.
TokenPool::Maker token_maker(std::shared_ptr<const crypto::RapidKey> key,
                             std::shared_ptr<crypto::RootTaker> roots);

/// Signs by multiplying a token with roots from a table. An entry's root is taken when a message first needs
/// it, so that signing one message does not cost the whole table.
class RapidSigner final : public scheme::Signer {
 public:
  RapidSigner(const RapidPrivate& key, const SignerOptions& options);
  ~RapidSigner() override;

  std::string_view scheme() const override { return "rapid"; }
  std::string name() const override { return to_hex(key_.name()); }
  bool takes_text() const override { return schema() != nullptr; }
  bool precomputes() const override { return true; }
  bool prepare_more() override;
  void check_psid(uint64_t psid) const override;
  void check(const scheme::Message& message) const override;

  const RapidPublicKey& key() const { return key_; }
  size_t tokens_ready() const { return tokens_.size(); }

 private:
  const Schema* schema() const;
  void sign_checked(std::span<const scheme::Message> messages, std::vector<Bytes>& packets) override;
  Bytes without_signature(const scheme::Message& message, const crypto::RapidToken& token,
                          crypto::RapidEntries& entries) const;
  void fill_table(std::vector<uint16_t> entries);
  void multiply(std::span<crypto::rsa::Number> numbers, std::span<const crypto::RapidEntries> entries,
                std::span<const crypto::RapidToken> tokens);
  void multiply_on_device(std::span<crypto::rsa::Number> numbers,
                          std::span<const crypto::RapidEntries> entries,
                          std::span<const crypto::RapidToken> tokens);

  RapidPublicKey key_;
  const crypto::RapidKey& hashes_;
  Warn warn_;
  CheckedRoots roots_;
  PageBuffer table_;
  std::vector<bool> has_root_;
  size_t prepared_ = 0;
  std::unique_ptr<crypto::RootMultiplier> cpu_;
  std::unique_ptr<crypto::RootMultiplier> device_;
  bool device_has_table_ = false;
  TokenPool tokens_;
};

}  // namespace v2xauth::keyed
