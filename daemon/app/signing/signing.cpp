#include "app/signing/signing.hpp"

namespace v2xauth::app {

Signing::Signing(const Config& config, Signers signers, verifier::Trust& trust, Journal& journal)
    : signers_(std::move(signers)), stores_(trust.stores()), journal_(journal), service_(config, vetted()) {}

void Signing::replace(Signers signers) {
  // The service still shares the old signers, so none is destroyed here, which could wait for a token.
  signers_ = std::move(signers);
  warned_.clear();
  service_.replace(vetted());
}

const Signers& Signing::vetted() {
  vetted_at_ = wall_now();
  edition_seen_ = stores_.edition();
  std::vector<std::string> warnings;
  is_answered_ = signers_.refuse_revoked(stores_, vetted_at_, warnings);
  for (const std::string& warning : warnings) {
    io::log::error(warning);
    journal_.note_event("signing", warning);
  }
  if (signers_.signs_cams) stores_.offer_authorities(*signers_.peers);
  warn_of_ends(vetted_at_);
  return signers_;
}

void Signing::warn_of_ends(WallTime now) {
  const auto today = std::chrono::floor<std::chrono::days>(now);
  std::erase_if(warned_, [&](const auto& entry) { return entry.second != today; });
  for (const SigningEnd& end : signers_.ends(now)) {
    const std::string text = end.text(now);
    if (!warned_.emplace(text, today).second) continue;
    io::log::write(end.time <= now    ? io::log::Level::error
                   : end.is_near(now) ? io::log::Level::warning
                                      : io::log::Level::info,
                   text);
    if (end.is_near(now)) journal_.note_event("signing", text);
  }
}

SteadyTime Signing::review(SteadyTime now) {
  const auto interval = [&] { return std::chrono::seconds(is_answered_ ? 3600 : 1); };
  if (edition_seen_ != stores_.edition() || std::chrono::abs(wall_now() - vetted_at_) >= interval()) vetted();
  return now + (vetted_at_ + interval() - wall_now());
}

void Signing::consume(const scheme::Record& record, SteadyTime /*deadline*/) {
  if (signers_.signs_cams && record.psid == link::psid::cam && record.scheme == "etsi")
    signers_.peers->hear(record, steady_now());
}

}  // namespace v2xauth::app
