#include "tools/cli/files/run_summary.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "tools/cli/report/charts.hpp"

namespace v2xauth::cli {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_signers = 10'000;
constexpr size_t most_issuers = 100;
constexpr size_t most_services = 64;
constexpr size_t most_ages = 10'001;
constexpr size_t signers_shown = 10;
constexpr size_t issuers_shown = 10;

std::string frames(uint64_t count) { return counted(count, "frame"); }

}  // namespace

void RunSummary::add(const scheme::Record& record) {
  const size_t outcome = index_of(record.outcome);
  if (total_.outcomes[outcome]++ == 0) first_of_[outcome] = {record.frame, printable(record.detail)};
  if (record.outcome == Outcome::unknown_signer && record.neighbor == nullptr)
    ++(record.scheme == "etsi" || record.scheme == "ieee" ? before_certificate_ : without_key_);
  if (record.outcome == Outcome::unknown_issuer && record.neighbor != nullptr) ++routers_without_path_;
  if (!record.missing_issuer.empty() && record.signature == crypto::Verdict::unchecked)
    ++without_issuers_key_;
  is_age_unchecked_ |= record.outcome == Outcome::verified && record.clock == "message";
  if (record.region == scheme::Containment::unknown && record.outcome == Outcome::outside_region)
    ++unchecked_regions_;
  const Outcome in_the_end = record.next_outcome.value_or(record.outcome);
  const bool is_off = in_the_end == Outcome::stale || in_the_end == Outcome::future;
  if (record.age) ++(is_off ? not_on_time_ : on_time_);
  if (is_off && record.age && ages_.size() < most_ages) ages_.push_back(*record.age);
  if (record.next_outcome) {
    auto& [count, first] = next_outcomes_[*record.next_outcome];
    if (count++ == 0) first = {record.frame, printable(record.detail.substr(record.detail.find(": ") + 2))};
  }
  if (record.outcome == Outcome::unknown_issuer && record.missing_issuer.empty() &&
      record.neighbor == nullptr && first_misnamed_.frame == 0)
    first_misnamed_ = {record.frame, printable(record.detail)};

  if (record.outcome != Outcome::ignored) {
    ++services_[services_.size() < most_services || services_.contains(record.psid) ? record.psid
                                                                                    : std::nullopt][outcome];
    ++(record.signature == crypto::Verdict::valid     ? valid_signatures_
       : record.signature == crypto::Verdict::invalid ? invalid_signatures_
                                                      : unchecked_signatures_);
  }
  if (record.signature == crypto::Verdict::invalid && record.outcome != Outcome::bad_signature &&
      first_hidden_forgery_.frame == 0)
    first_hidden_forgery_ = {record.frame, std::string(name_of(record.outcome))};
  if (!record.missing_issuer.empty()) {
    const std::string issuer = to_hex(record.missing_issuer);
    if (missing_issuers_.size() < most_issuers || missing_issuers_.contains(issuer))
      ++missing_issuers_[issuer];
  }

  if (record.signer.empty()) return;
  uint64_t signer = big_endian(record.signer.last(8));
  if (record.neighbor != nullptr) signer ^= hash_(big_endian(record.signer.first(8)));
  if (signers_.size() >= most_signers && place_of_signer_.find(signer) == nullptr) {
    ++frames_of_others_;
    return;
  }
  const size_t place = place_of_signer_.find_or_insert(signer, signers_.size());
  if (place == signers_.size()) signers_.emplace_back(record.signer_text(), Tally());
  Tally& tally = signers_[place].second;
  ++tally.frames;
  ++tally.outcomes[outcome];
  if (const std::optional<Microseconds> lead = lead_of(record)) {
    const auto [least, most] = tally.leads.value_or(std::pair(*lead, *lead));
    tally.leads = {std::min(least, *lead), std::max(most, *lead)};
  }
}

std::vector<std::pair<std::string, uint64_t>> RunSummary::missing_issuers() const {
  std::vector<std::pair<std::string, uint64_t>> issuers(missing_issuers_.begin(), missing_issuers_.end());
  std::stable_sort(issuers.begin(), issuers.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  return issuers;
}

std::vector<std::pair<std::string_view, const RunSummary::Tally*>> RunSummary::signers_by_trouble() const {
  std::vector<std::pair<std::string_view, const Tally*>> sorted;
  for (const auto& [signer, tally] : signers_) sorted.emplace_back(signer, &tally);
  std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) {
    return std::tuple(b.second->refused(), b.second->frames, a.first) <
           std::tuple(a.second->refused(), a.second->frames, b.first);
  });
  return sorted;
}

std::string RunSummary::clock_advice() const {
  std::vector<Microseconds> ages = ages_;
  std::sort(ages.begin(), ages.end());
  const Microseconds age = ages[ages.size() / 2];
  const bool lacks_leap_seconds = age > 4500ms && age < 5500ms;
  const auto offset = std::chrono::round<std::chrono::milliseconds>(clock_offset_ - age);
  return fmt::format(
      "The senders of frames that are not fresh are {:.1f} s {} the clock{}. {}", std::abs(in_seconds(age)),
      age > 0s ? "behind" : "ahead of", lacks_leap_seconds ? ", as if they left out the leap seconds" : "",
      on_time_ > not_on_time_ ? "Most frames are on time, and an offset for all would spoil those. Set these "
                                "senders' clocks right."
      : std::chrono::abs(offset) < 24h
          ? fmt::format("Set the clocks right, or give --clock-offset-ms {} or --clock message.",
                        offset.count())
          : "For a recording, give --clock message.");
}

void RunSummary::add_sender_advice(std::vector<std::string>& lines) const {
  constexpr size_t senders_shown = 10;
  size_t wrong_clocks = 0;
  std::vector<std::string> of_senders;
  for (const pipeline::Sender* sender : senders_) {
    const std::optional<pipeline::Diagnosis> found = diagnose(*sender, sender->counters.outcomes);
    // The other lines say why frames are refused.
    if (!found || found->trouble == pipeline::Trouble::refused || sender->number == 0) continue;
    std::string line =
        fmt::format("Sender {}{} {}", sender->address_text(),
                    sender->name().empty() ? "" : fmt::format(" ({})", sender->name()), found->text);
    if (found->trouble == pipeline::Trouble::clock) {
      ++wrong_clocks;
      const Microseconds offset =
          sender->setting != nullptr ? sender->setting->clock_offset.value_or(clock_offset_) : clock_offset_;
      line += fmt::format(" of {}", std::chrono::round<std::chrono::milliseconds>(
                                        offset + sender->activity.clock_skew().value())
                                        .count());
    }
    if (of_senders.size() < senders_shown) of_senders.push_back(line + '.');
  }
  // If all senders seem to be wrong alike, it is the capture's clock that is.
  const bool is_of_some_senders = wrong_clocks > 0 && wrong_clocks < senders_.size();
  if (!ages_.empty() && !is_of_some_senders) lines.push_back(clock_advice());
  if (wrong_clocks < senders_.size()) std::ranges::move(of_senders, std::back_inserter(lines));
}

std::string RunSummary::signatures_text() const {
  const auto count = [&](Outcome outcome) { return total_.outcomes[index_of(outcome)]; };
  if (valid_signatures_ == count(Outcome::verified) + count(Outcome::duplicate) &&
      invalid_signatures_ == count(Outcome::bad_signature) && without_issuers_key_ == 0)
    return {};
  std::string text = fmt::format("Signatures alone: {} valid, {} invalid, {} unchecked.", valid_signatures_,
                                 invalid_signatures_, unchecked_signatures_);
  if (const Example& first = first_hidden_forgery_; first.frame != 0)
    text += fmt::format(" Frame {} is the first that is forged or damaged, though its outcome is {}.",
                        first.frame, first.detail);
  if (without_issuers_key_ > 0) text += " Under an implicit certificate, that check needs the issuer.";
  return text;
}

std::vector<std::string> RunSummary::advice() const {
  const auto count = [&](Outcome outcome) { return total_.outcomes[index_of(outcome)]; };
  std::vector<std::string> lines;

  std::vector<std::pair<std::string, uint64_t>> issuers = missing_issuers();
  issuers.resize(std::min(issuers.size(), issuers_shown));
  lines.reserve(lines.size() + issuers.size());
  for (const auto& [issuer, needing] : issuers) {
    lines.push_back(fmt::format(
        "Certificate {} is missing for {}. If you trust it, put it and those above it, or a trust "
        "list that has them, in the trust directory.",
        issuer, frames(needing)));
  }
  if (!issuers.empty()) lines.back() += " If the issuer belongs to a public PKI, " + trust_command_;
  if (first_misnamed_.frame != 0)
    lines.push_back(fmt::format("In frame {}, {}.", first_misnamed_.frame, first_misnamed_.detail));
  for (const auto& [outcome, found] : next_outcomes_) {
    lines.push_back(fmt::format("Once the issuer is there, {} will be {}. The first is frame {}: {}.",
                                frames(found.first), name_of(outcome), found.second.frame,
                                found.second.detail));
  }
  if (without_key_ > 0) {
    lines.push_back("There is no key for " + frames(without_key_) +
                    ". Give it with --key FILE:PSID, and for a hash chain keep its updates beside it.");
  }
  if (routers_without_path_ > 0) {
    lines.push_back(
        "A router has no path to an anchor in " + frames(routers_without_path_) +
        ". If you trust it, put its X.509 certificate and those above it in the trust directory.");
  }
  if (before_certificate_ > 0) {
    lines.push_back(
        frames(before_certificate_) +
        " came before the signer's certificate. A vehicle attaches that about once a second, so some are "
        "normal for each new pseudonym. If there are many, have the radio pass on every message.");
  }
  add_sender_advice(lines);
  if (unchecked_regions_ > 0) {
    lines.push_back(
        fmt::format("Nothing says whether {} came from the signer's region. Give --country NAME, or set "
                    "site.country and site.position.",
                    frames(unchecked_regions_)));
  }
  for (const Outcome outcome :
       {Outcome::malformed, Outcome::unsupported, Outcome::bad_address, Outcome::bad_certificate,
        Outcome::revoked, Outcome::outside_validity, Outcome::not_permitted, Outcome::outside_region,
        Outcome::bad_signature, Outcome::overload}) {
    if (count(outcome) == 0) continue;
    const Example& first = first_of_[index_of(outcome)];
    lines.push_back(fmt::format("The first {} is frame {}: {}. `v2xauth inspect` with --frame {} shows more.",
                                name_of(outcome), first.frame, first.detail, first.frame));
  }
  return lines;
}

std::string RunSummary::text() const {
  std::string text = signatures_text();
  if (!text.empty()) text += '\n';
  if (is_age_unchecked_) text += "Ages were not checked, since each message was judged at its own time.\n";
  auto signers = signers_by_trouble();
  if (!signers.empty())
    text += fmt::format("{}{}:\n", frames_of_others_ > 0 ? "Over " : "", counted(signers.size(), "signer"));
  for (const auto& [signer, tally] : std::span(signers).first(std::min(signers.size(), signers_shown))) {
    text += fmt::format("  {} ", signer);
    const char* separator = "";
    for (size_t i = 0; i < outcome_count; ++i) {
      if (tally->outcomes[i] > 0)
        text += fmt::format("{} {} {}", std::exchange(separator, ","), tally->outcomes[i], outcome_names[i]);
    }
    text += '\n';
  }
  if (signers.size() > signers_shown)
    text += fmt::format("  and {} more, which --summary lists\n", signers.size() - signers_shown);

  const std::vector<std::string> lines = advice();
  if (!lines.empty()) text += "What to do next:\n";
  for (const std::string& line : lines) text += "  - " + line + '\n';
  return text;
}

void RunSummary::add_to(nlohmann::ordered_json& json) const {
  // A plain object, because one that keeps its order takes quadratic time to fill.
  nlohmann::json signers = nlohmann::json::object();
  for (const auto& [signer, tally] : signers_) {
    nlohmann::json& outcomes = signers[signer];
    for (size_t i = 0; i < outcome_count; ++i) {
      if (tally.outcomes[i] > 0) outcomes[std::string(outcome_names[i])] = tally.outcomes[i];
    }
  }
  json["signatures"] = {
      {"valid", valid_signatures_}, {"invalid", invalid_signatures_}, {"unchecked", unchecked_signatures_}};
  json["missing_issuers"] = missing_issuers_;
  json["advice"] = advice();
  if (frames_of_others_ > 0) json["frames_of_unlisted_signers"] = frames_of_others_;
  json["signers"] = signers;
}

}  // namespace v2xauth::cli
