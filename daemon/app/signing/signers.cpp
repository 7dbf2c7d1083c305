#include "app/signing/signers.hpp"

#include <fmt/format.h>

#include "app/signing/token_key.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "io/log.hpp"
#include "verifier/backends.hpp"

namespace v2xauth::app {
namespace {

/// One warning for many certificates, since a whole pool usually has the same fault.
void warn_of(const std::vector<std::string>& faults, std::string_view consequence,
             std::vector<std::string>& warnings) {
  if (faults.empty()) return;
  warnings.push_back(
      fmt::format("{} {}: {}", counted(faults.size(), "signing certificate"), consequence, faults[0]));
}

std::string fault_of(const scheme::Signer& signer, const Refusal& refusal) {
  return fmt::format("{} is {}: {}", signer.name(), name_of(refusal.outcome), refusal.detail.text());
}

/// Gives each member those of the PSIDs that it can sign. Throws Error if no member can sign one of them.
void share_out(const SignerSetting& setting, scheme::PoolMembers& members) {
  for (const uint64_t psid : setting.psids) {
    std::string problem;
    for (const auto& member : members) {
      try {
        member->signer->check_psid(psid);
        member->psids.push_back(psid);
      } catch (const Error& error) {
        problem = error.what();
      }
    }
    if (std::ranges::none_of(members,
                             [&](const auto& member) { return std::ranges::count(member->psids, psid) > 0; }))
      throw Error(setting.files.key.string() + ": " + problem);
  }
  std::erase_if(members, [](const auto& member) { return member->psids.empty(); });
}

/// A station may sign under a PKI that it does not itself trust, so a missing anchor is only a warning.
void check_chains(const scheme::PoolMembers& members, verifier::Stores& trust,
                  std::vector<std::string>& warnings) {
  std::vector<std::string> unanchored, bad;
  for (const auto& member : members) {
    const ByteView certificate = member->signer->certificate();
    const std::optional<Refusal> refusal =
        certificate.empty() ? std::nullopt : trust.check_own_chain(certificate);
    if (!refusal) continue;
    member->is_refused = refusal->outcome != Outcome::unknown_issuer;
    (member->is_refused ? bad : unanchored).push_back(fault_of(*member->signer, *refusal));
  }
  warn_of(unanchored, "cannot be checked for revocation", warnings);
  warn_of(bad, "will not be used", warnings);
}

}  // namespace

std::string SigningEnd::text(WallTime now) const {
  if (time <= now)
    return fmt::format("PSID {} cannot be signed, since no certificate for it is valid now", service);
  return fmt::format("the certificates for signing PSID {} last until {}", service, to_iso8601(time));
}

void Signers::add(const SignerSetting& setting, const Config& config, keyed::KeyRing& ring,
                  verifier::Stores& trust, const Signers& earlier, std::vector<std::string>& warnings) {
  const scheme::SignerFiles& files = setting.files;
  peers = earlier.peers;
  auto for_certificates = trust.signer_options(config);
  for_certificates.peers = peers;
  for_certificates.open_token = open_token_key;
  for_certificates.warn = [&](const std::string& warning) { warnings.push_back(warning); };
  // A named station is another unit than the one that the daemon runs on, and may have a [[sender]] of that
  // name.
  if (!setting.name.empty()) for_certificates.policy.site.position.reset();
  for (const auto& [address, sender] : config.senders) {
    if (!setting.name.empty() && sender.name == setting.name && sender.site)
      for_certificates.policy.site.position = sender.site->position;
  }

  const std::string stamp =
      fmt::format("{} {} {}", file_stamp(files.key), files.certificate.string(), files.updates.string());
  const auto signers = earlier.precomputed.contains(stamp)
                           ? std::vector{earlier.precomputed.at(stamp)}
                           : verifier::open_signers(files,
                                                    {.device = verifier::signing_device(config.sign.gpu),
                                                     .warn = io::log::warning,
                                                     .ring = &ring},
                                                    for_certificates);
  if (signers[0]->precomputes()) precomputed[stamp] = signers[0];

  scheme::PoolMembers members;
  for (const auto& signer : signers)
    members.emplace_back(std::make_shared<scheme::PoolMember>())->signer = signer;
  share_out(setting, members);
  check_chains(members, trust, warnings);
  signs_cams = signs_cams ||
               (!signers[0]->certificate().empty() && std::ranges::count(setting.psids, link::psid::cam) > 0);
  std::ranges::move(members, std::back_inserter(stations[setting.name]));
}

bool Signers::refuse_revoked(verifier::Stores& trust, WallTime now,
                             std::vector<std::string>& warnings) const {
  bool is_answered = true;
  std::vector<std::string> revoked;
  for (const auto& [name, members] : stations) {
    for (const auto& member : members) {
      const ByteView certificate = member->signer->certificate();
      if (certificate.empty() || member->is_refused) continue;
      const std::optional<Refusal> refusal = trust.check_own_revocation(certificate, now);
      member->is_refused = refusal && refusal->outcome == Outcome::revoked;
      if (member->is_refused) revoked.push_back(fault_of(*member->signer, *refusal));
      is_answered = is_answered && (!refusal || member->is_refused);
    }
  }
  warn_of(revoked, "will not be used", warnings);
  return is_answered;
}

std::vector<SigningEnd> Signers::ends(WallTime now) const {
  std::vector<SigningEnd> all;
  for (const auto& [name, members] : stations) {
    std::set<uint64_t> psids;
    for (const auto& member : members) {
      if (!member->signer->certificate().empty()) psids.insert(member->psids.begin(), member->psids.end());
    }
    for (const uint64_t psid : psids)
      all.push_back(
          {fmt::format("{}{}{}", name, name.empty() ? "" : "/", psid), signing_end(members, psid, now)});
  }
  return all;
}

}  // namespace v2xauth::app
