#pragma once

#include "crypto/ec/lanes/lane_points.hpp"

namespace v2xauth::crypto::lanes {

/// Finds the points of keys that have no tables, with the square roots of compressed ones taken on the lanes.
template <class L, class G>
class LaneKeys {
 public:
  using Signature = ec::Signature<G>;

  /// The signatures with valid keys, and the one or two points of each.
  std::vector<const Signature*> chosen;
  std::vector<typename G::Affine> points;

  /// Reads the keys of one kind. Those that are invalid go to `left_over`.
  void read(std::span<const Signature> signatures, bool implicit, bool with_issuers,
            std::vector<Signature>& left_over) {
    const auto is_of_kind = [&](const Signature& signature) {
      return signature.task->job->key.is_implicit == implicit;
    };
    roots_.clear();
    for (const Signature& signature : signatures) {
      const PublicKey& key = signature.task->job->key;
      if (is_of_kind(signature) && key.form != PublicKey::Form::whole)
        roots_.push_back(G::y_squared_over(Number::from_bytes(key.x)));
      if (is_of_kind(signature) && with_issuers) roots_.push_back(G::y_squared_over(issuer_x(key)));
    }
    roots_.resize((roots_.size() + L::width - 1) / L::width * L::width);
    ec::in_pieces(std::span(roots_), groups_in_step * L::width, [&](auto some) { take_roots(some); });

    chosen.clear();
    points.clear();
    auto root = roots_.begin();
    for (const Signature& signature : signatures) {
      if (!is_of_kind(signature)) continue;
      const PublicKey& key = signature.task->job->key;
      const Number x = Number::from_bytes(key.x);
      const auto point = key.form == PublicKey::Form::whole
                             ? G::point_at(x, Number::from_bytes(key.y))
                             : G::point_with_root(x, *root++, key.form == PublicKey::Form::odd_y);
      const auto issuer =
          with_issuers ? G::point_with_root(issuer_x(key), *root++, key.issuer_y_is_odd) : point;
      if (!point || !issuer || (implicit && Number::bits != 256)) {
        left_over.push_back(signature);
        continue;
      }
      chosen.push_back(&signature);
      points.push_back(*point);
      if (with_issuers) points.push_back(*issuer);
    }
  }

 private:
  using Number = typename L::Number;

  struct Power {
    /// The first 15 powers of the base.
    std::array<typename L::Element, 15> small;
    typename L::Element result;
  };

  static Number issuer_x(const PublicKey& key) { return Number::from_bytes(issuer_of(key).x); }

  /// The SIMD version of ec::root_candidate().
  void take_roots(std::span<Number> numbers) {
    const std::span powers(powers_.data(), numbers.size() / L::width);
    for (size_t i = 0; i < powers.size(); ++i)
      L::assign(powers[i].small[0], to_lanes<L>(&numbers[i * L::width]));
    for (size_t i = 1; i < 15; ++i) {
      for (Power& power : powers) L::multiply(power.small[i], power.small[i - 1], power.small[0]);
    }
    constexpr auto digits = ec::root_exponent_digits(G::Parameters::prime);
    for (Power& power : powers) L::assign(power.result, power.small[digits[0] - 1]);
    for (const uint8_t digit : std::span(digits).subspan(1)) {
      for (int bit = 0; bit < 4; ++bit) {
        for (Power& power : powers) L::square(power.result, power.result);
      }
      if (digit == 0) continue;
      for (Power& power : powers) L::multiply(power.result, power.result, power.small[digit - 1]);
    }
    for (size_t i = 0; i < powers.size(); ++i)
      std::ranges::copy(from_lanes<L>(powers[i].result), &numbers[i * L::width]);
  }

  std::vector<Number> roots_;
  std::array<Power, groups_in_step> powers_;
};

}  // namespace v2xauth::crypto::lanes
