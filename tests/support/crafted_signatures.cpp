#include "tests/support/crafted_signatures.hpp"

#include <openssl/err.h>

#include "crypto/openssl/curves.hpp"
#include "tests/support/big_number.hpp"

namespace v2xauth::test {
namespace {

using crypto::EcdsaJob;
using crypto::PublicKey;
using crypto::Verdict;

class Crafter {
 public:
  Crafter(Curve curve, uint64_t seed) : curve_(curve), random_(seed) {}

  std::vector<gpu::KnownAnswer> all() {
    add_random_and_damaged();
    add_out_of_range();
    add_special_scalars();
    add_meeting_points();
    add_wrapping_x();
    add_bad_keys();
    add_compressed_keys();
    if (bits_ == 256) add_implicit_keys();
    return cases_;
  }

 private:
  using Point = Handle<EC_POINT, EC_POINT_free>;

  Big big(const crypto::CurveNumber& number) const { return Big(crypto::bytes_of(curve_, number)); }

  Big random_scalar() {
    crypto::CurveNumber bytes{};
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random_());
    return Big(bytes) % n_;
  }
  Big random_odd_scalar() {
    const Big scalar = random_scalar();
    return scalar.is_odd() ? scalar : n_ - scalar;
  }

  /// a * G + b * point
  PublicKey combination(const Big& a, const Big& b = 0, const EC_POINT* point = nullptr) const {
    const Point sum(EC_POINT_new(group_));
    EC_POINT_mul(group_, sum.get(), (a % n_).get(), point, point != nullptr ? (b % n_).get() : nullptr,
                 Big::context());
    const Big x;
    const Big y;
    EC_POINT_get_affine_coordinates(group_, sum.get(), x.get(), y.get(), Big::context());
    return {x.bytes(curve_), y.bytes(curve_), curve_};
  }

  /// The first point whose x is `x` or above, which `x` is set to.
  Point point_from(Big& x) const {
    Point point(EC_POINT_new(group_));
    while (EC_POINT_set_compressed_coordinates(group_, point.get(), x.get(), 0, Big::context()) != 1) {
      x = x + 1;
    }
    ERR_clear_error();
    return point;
  }

  /// The signature whose verification computes u1 * G + u2 * key, with r as its x.
  EcdsaJob job(const PublicKey& key, const Big& u1, const Big& u2, const Big& r) const {
    const Big s = r * u2.inverse(n_) % n_;
    return {key, (u1 * s % n_).bytes(curve_), r.bytes(curve_), s.bytes(curve_)};
  }
  EcdsaJob job(const Big& secret, const Big& u1, const Big& u2) const {
    return job(combination(secret), u1, u2, big(combination(u1 + u2 * secret).x) % n_);
  }

  void add(const std::string& name, const EcdsaJob& job, Verdict verdict) {
    cases_.push_back({name, job, verdict});
  }
  /// The second has the same u1 and u2, so it takes the same path until the last comparison.
  void add_good_and_bad(const std::string& name, const Big& secret, const Big& u1, const Big& u2) {
    if ((u1 + u2 * secret) % n_ != 0) add(name, job(secret, u1, u2), Verdict::valid);
    add(name + " with a wrong r", job(combination(secret), u1, u2, random_scalar()), Verdict::invalid);
  }

  void add_random_and_damaged() {
    for (int key = 0; key < (bits_ == 256 ? 8 : 2); ++key) {
      const Big secret = random_scalar();
      for (int i = 0; i < 10; ++i) {
        EcdsaJob signature = job(secret, random_scalar(), random_scalar());
        add("random", signature, Verdict::valid);
        signature.s = (n_ - big(signature.s)).bytes(curve_);
        add("the other s", signature, Verdict::valid);
        const std::array fields = {&signature.digest, &signature.r, &signature.s, &signature.key.x,
                                   &signature.key.y};
        fields.at(i % 5)->at(random_() % 32) ^= static_cast<uint8_t>(1U << random_() % 8);
        add("a flipped bit", signature, i % 5 < 3 ? Verdict::invalid : Verdict::bad_key);
      }
    }
  }

  void add_out_of_range() {
    const Big secret = random_scalar();
    const EcdsaJob good = job(secret, random_scalar(), random_scalar());
    const std::vector<Big> values = {0, n_, n_ + 1, p_, Big::power_of_two(bits_) - 1};
    add("in range", good, Verdict::valid);
    for (const Big& value : values) {
      add("r out of range", {good.key, good.digest, value.bytes(curve_), good.s}, Verdict::invalid);
      add("s out of range", {good.key, good.digest, good.r, value.bytes(curve_)}, Verdict::invalid);
      add("all out of range", {good.key, value.bytes(curve_), value.bytes(curve_), value.bytes(curve_)},
          Verdict::invalid);
    }
    // With u2 = r, s is 1, which is what a kernel puts in place of a refused s.
    const Big nonce = random_scalar();
    const Big r = big(combination(nonce).x) % n_;
    EcdsaJob small_s = job(good.key, nonce - r * secret, r, r);
    add("s = 1", small_s, Verdict::valid);
    for (const Big& s : {Big(), n_ + 1}) {
      add("s = 1 replaced", {good.key, small_s.digest, small_s.r, s.bytes(curve_)}, Verdict::invalid);
    }
    // The digest alone may exceed n.
    const Big s = (Big(5) + r * secret) * nonce.inverse(n_) % n_;
    add("a digest above n", {good.key, (n_ + 5).bytes(curve_), r.bytes(curve_), s.bytes(curve_)},
        Verdict::valid);
    // On the NIST curves a point with x = 0 exists, and would match r = 0 or r = n.
    Big x = 0;
    const PublicKey zero_x = combination(0, 1, point_from(x).get());
    for (const Big& bad_r : {Big(), n_}) {
      add("r = x = 0", {zero_x, {}, bad_r.bytes(curve_), Big(1).bytes(curve_)}, Verdict::invalid);
    }
  }

  void add_special_scalars() {
    const std::vector<Big> special = {1, 2, 255, 256, Big::power_of_two(bits_ - 1), n_ - 2, n_ - 1};
    for (const Big& secret : {Big(1), n_ - 1, Big(2), random_scalar()}) {
      if (bits_ > 256 && secret == 2) continue;  // They take long, and the code is the same.
      const Big u = random_scalar();
      add_good_and_bad("equal halves", secret, u * secret % n_, u);
      add_good_and_bad("a sum at infinity", secret, (n_ - secret) * u % n_, u);
      add_good_and_bad("u1 = 0", secret, 0, u);
      for (const Big& value : special) {
        add_good_and_bad("a special u1", secret, value, u);
        add_good_and_bad("a special u2", secret, u, value);
        add_good_and_bad("two special scalars", secret, value, value);
      }
    }
  }

  /// The sum of the rows from `begin` up to `end` when an odd scalar is written in odd digits.
  Big rows(const Big& scalar, int window, int begin, int end) const {
    const auto prefix = [&](int count) {
      const int bits = window * count;
      return bits >= bits_ ? scalar
             : count == 0  ? Big()
                           : scalar % Big::power_of_two(bits + 1) - Big::power_of_two(bits);
    };
    return prefix(end) - prefix(begin);
  }

  /// Chooses the key so that g_part * G = +-key_part * key.
  void add_meeting(const std::string& name, const Big& u1, const Big& u2, const Big& g_part,
                   const Big& key_part) {
    const Big secret = g_part * (key_part % n_).inverse(n_) % n_;
    add_good_and_bad("equal points " + name, secret, u1, u2);
    add_good_and_bad("opposite points " + name, n_ - secret, u1, u2);
  }

  /// Every back end adds the terms in an order of its own, and each order has its own meetings.
  void add_meeting_points() {
    const Big u1 = random_odd_scalar();
    const Big u2 = random_odd_scalar();
    // One after another, the key first: its whole share and some rows of G meet the next row.
    const int key_window = bits_ == 256 ? 8 : 6;
    for (const int window : {8, 10, 12, 16}) {
      for (const int row : {0, 7}) {
        add_meeting("in the rows of G", u1, u2, rows(u1, window, row, row + 1) - rows(u1, window, 0, row),
                    u2);
      }
    }
    // One after another, G first.
    add_meeting("in the rows of the key", u1, u2, u1,
                rows(u2, key_window, 5, 6) - rows(u2, key_window, 0, 5));
    // As a tree, whose first level adds term t to term t + half, and whose second does the same again.
    for (const int window : bits_ == 256 ? std::vector{12, 16} : std::vector{10}) {
      const int g_rows = (bits_ + window - 1) / window;
      const int half = (g_rows + bits_ / key_window + 1) / 2;
      const auto g_row = [&](int term) { return rows(u1, window, term, term + 1); };
      const auto key_row = [&](int term) { return rows(u2, key_window, term - g_rows, term - g_rows + 1); };
      add_meeting("in the tree's first level", u1, u2, g_row(3), key_row(3 + half));
      const int partner = 1 + (half + 1) / 2;
      add_meeting("in the tree's second level", u1, u2, g_row(1) - g_row(partner),
                  key_row(partner + half) - key_row(1 + half));
      add_meeting("in the tree's second level", u1, u2, g_row(1) + g_row(partner),
                  key_row(partner + half) + key_row(1 + half));
    }
  }

  /// The key for which u1 * G + u2 * key is `target`.
  PublicKey key_reaching(const EC_POINT* target, const Big& u1, const Big& u2) const {
    return combination((n_ - u1) * u2.inverse(n_), u2.inverse(n_), target);
  }

  void add_wrapping_x() {
    for (Big x : {n_ + 1, p_ - 1000}) {
      const Point target = point_from(x);
      const Big u1 = random_scalar();
      const Big u2 = random_scalar();
      const EcdsaJob wrapped = job(key_reaching(target.get(), u1, u2), u1, u2, x - n_);
      add("x = r + n", wrapped, Verdict::valid);
      add("r = x, above n", {wrapped.key, wrapped.digest, x.bytes(curve_), wrapped.s}, Verdict::invalid);
    }
    // r + n must not be reduced mod p, nor wrap at 2^256.
    Big x = 1;
    const Point target = point_from(x);
    const Big u1 = random_scalar();
    const Big u2 = random_scalar();
    const PublicKey key = key_reaching(target.get(), u1, u2);
    add("a small x", job(key, u1, u2, x), Verdict::valid);
    add("x = r + n - p", job(key, u1, u2, x + p_ - n_), Verdict::invalid);
    if (x + Big::power_of_two(bits_) - n_ < n_)
      add("x = r + n - 2^256", job(key, u1, u2, x + Big::power_of_two(bits_) - n_), Verdict::invalid);
  }

  void add_bad_keys() {
    // With u1 = 0 and u2 = 1 the sum is the key itself, so only the check of the key can refuse these.
    Big x = 1;
    const PublicKey small = combination(0, 1, point_from(x).get());
    add("the key as the sum", job(small, 0, 1, x), Verdict::valid);
    add("a key with x above p", job({(x + p_).bytes(curve_), small.y, curve_}, 0, 1, x), Verdict::bad_key);
    add("a key off the curve", job({small.x, (big(small.y) + 1).bytes(curve_), curve_}, 0, 1, x),
        Verdict::bad_key);
    add("a key with y = 0", job({small.x, {}, curve_}, 0, 1, x), Verdict::bad_key);
    // Were (0, 0) taken for infinity, the sum would be u1 * G.
    const Big u1 = random_scalar();
    add("the key (0, 0)", job(PublicKey{.curve = curve_}, u1, random_scalar(), big(combination(u1).x) % n_),
        Verdict::bad_key);
    add("a bad key with no signature", {{small.x, {}, curve_}}, Verdict::bad_key);
  }

  PublicKey compressed(const PublicKey& key, bool other_y = false) const {
    return {
        key.x, {}, curve_, big(key.y).is_odd() != other_y ? PublicKey::Form::odd_y : PublicKey::Form::even_y};
  }

  PublicKey without_a_point() {
    while (true) {
      const Big tried = random_scalar();
      Big found = tried + 0;
      point_from(found);
      if (found != tried) return {tried.bytes(curve_), {}, curve_, PublicKey::Form::even_y};
    }
  }

  void add_keyed(const std::string& name, const PublicKey& key, EcdsaJob signature, Verdict verdict) {
    signature.key = key;
    add(name, signature, verdict);
  }

  void add_compressed_keys() {
    for (int i = 0; i < 6; ++i) {
      const EcdsaJob good = job(random_scalar(), random_scalar(), random_scalar());
      add_keyed("a compressed key", compressed(good.key), good, Verdict::valid);
      add_keyed("the other y", compressed(good.key, true), good, Verdict::invalid);
      add_keyed("an x with no point", without_a_point(), good, Verdict::bad_key);
    }
    Big x = 1;
    const PublicKey small = combination(0, 1, point_from(x).get());
    add("a compressed x above p", job(compressed({(x + p_).bytes(curve_), small.y}), 0, 1, x),
        Verdict::bad_key);
  }

  void add_implicit_keys() {
    const auto key = [&](const Big& factor, const PublicKey& point, const PublicKey& issuer) {
      return implicit_key(point, to_bytes32(crypto::bytes_of(curve_, factor.bytes(curve_))), issuer);
    };
    const Big nonce = random_scalar();
    const PublicKey point = compressed(combination(nonce));
    for (const Big& factor : {random_scalar(), random_scalar(), Big(), Big(1), n_, n_ + 5}) {
      for (const Big& issuer_secret : {random_scalar(), nonce, (factor * nonce + 1) % n_}) {
        const PublicKey issuer = combination(issuer_secret);
        const EcdsaJob good = job((factor * nonce + issuer_secret) % n_, random_scalar(), random_scalar());
        add_keyed("an implicit key", key(factor, point, compressed(issuer)), good, Verdict::valid);
        add_keyed("another factor", key(factor + 1, point, compressed(issuer)), good, Verdict::invalid);
      }
    }
    // If these keys were not refused, the sum would be u1 * G.
    const Big u1 = random_scalar();
    const EcdsaJob by_nobody = job({}, u1, random_scalar(), big(combination(u1).x) % n_);
    add_keyed("an implicit key at infinity", key(7, point, compressed(combination(nonce * 7), true)),
              by_nobody, Verdict::bad_key);
    add_keyed("an implicit key with no point", key(0, without_a_point(), point), by_nobody, Verdict::bad_key);
    add_keyed("an issuer with no point", key(0, point, without_a_point()), by_nobody, Verdict::bad_key);
  }

  Curve curve_;
  int bits_ = 8 * static_cast<int>(number_bytes(curve_));
  const EC_GROUP* group_ = crypto::openssl::group_of(curve_);
  Big n_{EC_GROUP_get0_order(group_)};
  Big p_{EC_GROUP_get0_field(group_)};
  std::mt19937_64 random_;
  std::vector<gpu::KnownAnswer> cases_;
};

}  // namespace

std::vector<gpu::KnownAnswer> crafted_signatures(Curve curve, uint64_t seed) {
  return Crafter(curve, seed).all();
}

}  // namespace v2xauth::test
