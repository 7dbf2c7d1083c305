#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/detail.hpp"

namespace v2xauth {

/// What became of a frame. Up to `verified`, a frame gets the first that applies; the last three mean
/// that no verdict was reached. The names and the order are public.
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

inline constexpr auto outcome_names = std::to_array<std::string_view>(
    {"ignored",        "malformed",      "unsupported",     "unsigned", "bad_address",
     "unknown_signer", "unknown_issuer", "bad_certificate", "revoked",  "outside_validity",
     "not_permitted",  "outside_region", "stale",           "future",   "duplicate",
     "bad_signature",  "verified",       "expired",         "overload", "skipped"});
constexpr size_t outcome_count = outcome_names.size();
static_assert(outcome_count == static_cast<size_t>(Outcome::skipped) + 1);

constexpr size_t index_of(Outcome outcome) { return static_cast<size_t>(outcome); }
constexpr std::string_view name_of(Outcome outcome) { return outcome_names.at(index_of(outcome)); }

constexpr std::optional<Outcome> outcome_named(std::string_view name) {
  for (size_t i = 0; i < outcome_count; ++i) {
    if (outcome_names.at(i) == name) return static_cast<Outcome>(i);
  }
  return std::nullopt;
}

/// Why a frame is not verified.
struct Refusal {
  Outcome outcome;
  Detail detail;
};

}  // namespace v2xauth
