#pragma once

#include "app/journal/journal.hpp"
#include "app/signing/signing_service.hpp"

namespace v2xauth::app {

/// The main thread's side of signing. It tells the signers what the verifier learns, which is revocations and
/// what neighbours ask for, and warns before the certificates run out.
class Signing final : public pipeline::Sink {
 public:
  Signing(const Config& config, Signers signers, verifier::Trust& trust, Journal& journal);

  void replace(Signers signers);
  /// Call it on every turn of the loop. Returns when it must be called at the latest.
  SteadyTime review(SteadyTime now);

  const Signers& signers() const { return signers_; }
  const SigningService& service() const { return service_; }

  void consume(const scheme::Record& record, SteadyTime deadline) override;
  bool wants(link::ServiceId service) const override {
    return signers_.signs_cams && service.psid == link::psid::cam;
  }

 private:
  /// Returns the signers, once the revoked ones among them are set aside.
  const Signers& vetted();
  void warn_of_ends(WallTime now);

  Signers signers_;
  verifier::Stores& stores_;
  Journal& journal_;
  std::pair<uint64_t, uint64_t> edition_seen_;
  bool is_answered_ = true;
  WallTime vetted_at_;
  /// The day on which each warning was last given.
  std::map<std::string, std::chrono::sys_days> warned_;
  SigningService service_;
};

}  // namespace v2xauth::app
