#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/detail.hpp"

namespace v2xauth {

/// What became of a frame.
enum class Outcome : uint8_t {
  ignored,
  malformed,
  unsupported,
  not_signed,
  bad_address,
  unknown_signer,
  unknown_issuer,
  bad_certificate,
  revoked,
  outside_validity,
  not_permitted,
  outside_region,
  stale,
  future,
  duplicate,
  bad_signature,
  verified,
  expired,
  overload,
  skipped,
};

struct OutcomeFacts {
  Outcome outcome;
  /// The name in records and metrics, and the number in the socket protocol. Both are public.
  std::string_view name;
  uint8_t number;
  /// When several checks fail, the outcome with the lowest precedence wins. The outcomes after `verified`
  /// mean that no verdict was reached.
  unsigned precedence;
};

inline constexpr auto outcome_table = std::to_array<OutcomeFacts>({
    {Outcome::ignored, "ignored", 1, 10},
    {Outcome::malformed, "malformed", 2, 20},
    {Outcome::unsupported, "unsupported", 3, 30},
    {Outcome::not_signed, "unsigned", 4, 40},
    {Outcome::bad_address, "bad_address", 5, 50},
    {Outcome::unknown_signer, "unknown_signer", 6, 60},
    {Outcome::unknown_issuer, "unknown_issuer", 7, 70},
    {Outcome::bad_certificate, "bad_certificate", 8, 80},
    {Outcome::revoked, "revoked", 9, 90},
    {Outcome::outside_validity, "outside_validity", 10, 100},
    {Outcome::not_permitted, "not_permitted", 11, 110},
    {Outcome::outside_region, "outside_region", 12, 120},
    {Outcome::stale, "stale", 13, 130},
    {Outcome::future, "future", 14, 140},
    {Outcome::duplicate, "duplicate", 15, 150},
    {Outcome::bad_signature, "bad_signature", 16, 160},
    {Outcome::verified, "verified", 17, 170},
    {Outcome::expired, "expired", 18, 180},
    {Outcome::overload, "overload", 19, 190},
    {Outcome::skipped, "skipped", 20, 200},
});

constexpr size_t outcome_count = outcome_table.size();

/// An index for arrays with an element for each outcome. It is not the protocol's number.
constexpr size_t index_of(Outcome outcome) { return static_cast<size_t>(outcome); }

inline constexpr auto outcome_names = [] {
  std::array<std::string_view, outcome_count> names;
  for (const OutcomeFacts& facts : outcome_table) names.at(index_of(facts.outcome)) = facts.name;
  return names;
}();

static_assert(std::ranges::equal(outcome_table, outcome_names, {}, &OutcomeFacts::name),
              "a row is out of place");

constexpr const OutcomeFacts& facts_of(Outcome outcome) { return outcome_table[index_of(outcome)]; }
constexpr std::string_view name_of(Outcome outcome) { return facts_of(outcome).name; }
constexpr bool precedes(Outcome a, Outcome b) { return facts_of(a).precedence < facts_of(b).precedence; }

/// Finds an outcome by one of its facts, as in outcome_with(&OutcomeFacts::name, "stale").
template <class Fact, class Value>
constexpr std::optional<Outcome> outcome_with(Fact OutcomeFacts::*fact, const Value& value) {
  const auto* const found = std::ranges::find(outcome_table, value, fact);
  return found != outcome_table.end() ? std::optional(found->outcome) : std::nullopt;
}

/// Why a frame is not verified.
struct Refusal {
  Outcome outcome;
  Detail detail;
};

}  // namespace v2xauth
