// The lanes' formulas do not cover equal or opposite points. These tests follow the order in which the lanes
// add, and for each addition choose a key that makes its two points meet. If that order changes, they fail.
#include "base/memory/page_buffer.hpp"
#include "crypto/cpu_backend.hpp"
#include "crypto/ec/table.hpp"
#include "crypto/openssl/backend.hpp"
#include "crypto/openssl/curves.hpp"
#include "tests/crypto/lanes/probe.hpp"
#include "tests/support/awkward_numbers.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

namespace ec = crypto::ec;
using crypto::EcdsaJob;
using crypto::PublicKey;
using crypto::Verdict;
using ec::U256;
using Affine = LaneProbe::Affine;

Big prime() { return big(ec::NistP256::prime.value); }
Big order() { return big(ec::NistP256::order.value); }
U256 number(const Big& value) { return U256::from_bytes(value.bytes()); }
Big coordinate(const crypto::CurveNumber& bytes) { return big(U256::from_bytes(bytes)); }

Big random_scalar(std::mt19937_64& random) {
  return big(U256{random(), random(), random(), random()}) % order();
}

PublicKey times_g(const Big& scalar) {
  const EC_GROUP* group = crypto::openssl::group_of(Curve::nist_p256);
  const Handle<EC_POINT, EC_POINT_free> point(EC_POINT_new(group));
  EC_POINT_mul(group, point.get(), (scalar % order()).get(), nullptr, nullptr, Big::context());
  const Big x;
  const Big y;
  EC_POINT_get_affine_coordinates(group, point.get(), x.get(), y.get(), Big::context());
  return {x.bytes(), y.bytes()};
}

PublicKey compressed(const PublicKey& key) {
  return {.x = key.x, .form = coordinate(key.y).is_odd() ? PublicKey::Form::odd_y : PublicKey::Form::even_y};
}

Affine as_entry(const Big& x, const Big& y) {
  return {number(x * Big::power_of_two(256) % prime()), number(y * Big::power_of_two(256) % prime())};
}

/// The signed odd digit of each row.
std::vector<Big> digits_of(const Big& scalar, ec::TableShape shape) {
  const ec::OddDigits<ec::NistP256> odd_digits(number(scalar), shape);
  std::vector<Big> digits(shape.rows());
  for (size_t row = 0; row < shape.rows(); ++row) {
    const Big magnitude = 2 * odd_digits[row].column + 1;
    digits[row] = odd_digits[row].negative ? Big() - magnitude : magnitude;
  }
  return digits;
}

Big weight_of_row(size_t row, ec::TableShape shape) {
  return Big::power_of_two(static_cast<int>(row * shape.window));
}

/// A table that has only the entries which are asked for.
class SparseTable {
 public:
  explicit SparseTable(unsigned window) : shape_{window}, memory_(shape_.bytes(), false) {}

  ec::Table table() const { return {memory_.as<Affine>().data(), shape_}; }

  /// Makes it serve for scalar * (secret * G).
  void prepare(const Big& scalar, const Big& secret = 1) {
    const ec::OddDigits<ec::NistP256> digits(number(scalar), shape_);
    for (size_t row = 0; row < shape_.rows(); ++row) {
      const size_t column = digits[row].column;
      const PublicKey point = times_g(weight_of_row(row, shape_) * (2 * column + 1) * secret);
      memory_.as<Affine>()[row * shape_.row_size() + column] =
          as_entry(coordinate(point.x), coordinate(point.y));
    }
  }

 private:
  ec::TableShape shape_;
  PageBuffer memory_;
};

/// The point (fixed + of_secret * secret) * G, for a secret that has yet to be chosen.
struct Multiple {
  Big fixed;
  Big of_secret;
};

/// Follows a verification's additions, and keeps the secrets that make their points equal or opposite.
struct Meetings {
  std::vector<Big> secrets;

  Multiple add(const Multiple& a, const Multiple& b) {
    const Big n = order();
    for (const Big& sign : {Big(1), n - 1}) {
      const Big fixed = (sign * b.fixed - a.fixed) % n;
      const Big of_secret = (a.of_secret - sign * b.of_secret) % n;
      if (fixed != 0 && of_secret != 0) secrets.push_back(fixed * of_secret.inverse(n) % n);
    }
    return {a.fixed + b.fixed, a.of_secret + b.of_secret};
  }
};

std::vector<Multiple> terms_of_g(const Big& u1, ec::TableShape shape) {
  std::vector<Multiple> terms;
  for (const Big& digit : digits_of(u1, shape))
    terms.push_back({digit * weight_of_row(terms.size(), shape), 0});
  return terms;
}

std::vector<Big> meetings_in_sums(const Big& u1, const Big& u2, ec::TableShape generator,
                                  ec::TableShape key_shape, size_t lanes_in_use) {
  std::vector<Multiple> terms = terms_of_g(u1, generator);
  for (const Multiple& term : terms_of_g(u2, key_shape)) terms.push_back({0, term.fixed});
  Meetings meetings;
  const auto count = static_cast<ptrdiff_t>(std::clamp<size_t>(1024 / lanes_in_use, 4, terms.size() / 2));
  auto next = terms.begin() + count;
  std::vector<Multiple> sums(terms.begin(), next);
  std::optional<Multiple> ended;
  // Each pass takes the sums in the opposite order to the one before.
  while (!sums.empty()) {
    std::vector<Multiple> open;
    std::ranges::reverse(sums);
    for (const Multiple& sum : sums) {
      if (next != terms.end()) {
        open.push_back(meetings.add(sum, *next++));
      } else if (ended) {
        open.push_back(meetings.add(sum, *std::exchange(ended, std::nullopt)));
      } else {
        ended = sum;
      }
    }
    sums = open;
  }
  return meetings.secrets;
}

/// The terms are dealt out to `share` lanes.
std::vector<Big> meetings_in_spread(const Big& u1, const Big& u2, ec::TableShape generator,
                                    ec::TableShape key_shape, size_t share) {
  std::vector<Multiple> terms = terms_of_g(u1, generator);
  for (const Multiple& term : terms_of_g(u2, key_shape)) terms.push_back({0, term.fixed});
  Meetings meetings;
  for (size_t i = share; i < terms.size(); ++i) terms[i % share] = meetings.add(terms[i % share], terms[i]);
  for (size_t bit = 1; bit < share; bit *= 2) {
    for (size_t i = 0; i < share; i += 2 * bit) terms[i] = meetings.add(terms[i], terms[i + bit]);
  }
  return meetings.secrets;
}

/// `points` are the key's one or two, each with its scalar. `from_issuer` are the terms of an issuer's table.
std::vector<Big> meetings_in_ladder(const Big& u1, const std::vector<std::pair<Big, Multiple>>& points,
                                    const std::vector<Multiple>& from_issuer, ec::TableShape generator) {
  constexpr ec::TableShape shape{5};
  Meetings meetings;
  Multiple sum;
  for (size_t row = shape.rows(); row-- > 0;) {
    sum = {sum.fixed * weight_of_row(1, shape), sum.of_secret * weight_of_row(1, shape)};
    for (const auto& [scalar, point] : points) {
      const Big digit = digits_of(scalar, shape)[row];
      sum = meetings.add(sum, {digit * point.fixed, digit * point.of_secret});
    }
  }
  for (const Multiple& term : from_issuer) sum = meetings.add(sum, term);
  for (const Multiple& term : terms_of_g(u1, generator)) sum = meetings.add(sum, term);
  return meetings.secrets;
}

/// Its verification computes u1 * G + u2 * key. It is good unless it is spoilt, or that sum is infinity.
EcdsaJob signature(const Big& secret, const Big& u1, const Big& u2, bool spoilt) {
  const Big n = order();
  const Big nonce = (u1 + u2 * secret) % n;
  const Big r = coordinate(times_g(spoilt || nonce == 0 ? nonce + 1 : nonce).x) % n;
  const Big s = r * u2.inverse(n) % n;
  return {times_g(secret), (u1 * s % n).bytes(), r.bytes(), s.bytes()};
}

/// Ordinary signatures by one key, of which a third are bad, with room for a crafted one among them.
class Batch {
 public:
  Batch(size_t size, SparseTable& generator, unsigned key_window, std::mt19937_64& random)
      : key_table_(key_window), verdicts_(size) {
    const Big secret = random_scalar(random);
    while (ordinary_.size() < size) {
      const Big u1 = random_scalar(random);
      const Big u2 = random_scalar(random);
      generator.prepare(u1);
      key_table_.prepare(u2, secret);
      ordinary_.push_back(signature(secret, u1, u2, ordinary_.size() % 3 == 1));
    }
    ordinary_verdicts_.resize(size);
    openssl_->verify(ordinary_, ordinary_verdicts_);
  }

  /// The crafted one takes another place each time.
  void put(const EcdsaJob& crafted, const ec::Table& its_table = {}, const ec::Table& issuer_table = {}) {
    place_ = (place_ + ordinary_.size() - 1) % ordinary_.size();
    jobs_ = ordinary_;
    jobs_[place_] = crafted;
    expected_ = ordinary_verdicts_;
    openssl_->verify({&crafted, 1}, {&expected_[place_], 1});
    std::ranges::fill(verdicts_, Verdict::unchecked);
    tasks_.clear();
    for (size_t i = 0; i < jobs_.size(); ++i)
      tasks_.push_back(
          {&jobs_[i], i == place_ ? its_table : key_table_.table(), &verdicts_[i], issuer_table});
  }

  LaneProbe::Tasks tasks() const { return tasks_; }
  std::vector<U256> crafted_alone() const { return {U256::from_bytes(jobs_[place_].r)}; }
  Verdict crafted_verdict() const { return expected_[place_]; }

  void expect_all_verdicts() const { REQUIRE(verdicts_ == expected_); }

  void expect_all_verdicts_but_the_crafted() const {
    std::vector<Verdict> expected = expected_;
    expected[place_] = Verdict::unchecked;
    REQUIRE(verdicts_ == expected);
  }

  void verify_with(crypto::Backend& backend) { backend.verify(jobs_, verdicts_); }

 private:
  std::unique_ptr<crypto::Backend> openssl_ = crypto::make_openssl_backend();
  SparseTable key_table_;
  std::vector<EcdsaJob> ordinary_;
  std::vector<Verdict> ordinary_verdicts_;
  size_t place_ = 0;
  std::vector<EcdsaJob> jobs_;
  std::vector<Verdict> expected_;
  std::vector<Verdict> verdicts_;
  std::vector<ec::Task> tasks_;
};

TEST_CASE("points that meet in the lanes' table sums have their own signature done again, and no other") {
  const unsigned window = GENERATE(12, 16);
  const ec::TableShape key_shape{GENERATE(4U, 8U)};
  const size_t size = GENERATE(3, 45, 64, 201);
  std::mt19937_64 random(size);
  SparseTable generator(window);
  SparseTable key_table(key_shape.window);
  Batch batch(size, generator, key_shape.window, random);
  const Big u1 = random_scalar(random);
  const Big u2 = random_scalar(random);
  generator.prepare(u1);

  for (const auto& probe : lane_probes()) {
    const size_t width = probe->width();
    CAPTURE(window, key_shape.window, size, name_of(probe->instructions));
    const auto done_again = [&](const Big& secret, bool spoilt) {
      key_table.prepare(u2, secret);
      batch.put(signature(secret, u1, u2, spoilt), key_table.table());
      auto again = probe->verify_known(batch.tasks(), generator.table());
      batch.expect_all_verdicts();
      return again;
    };
    const auto secrets =
        meetings_in_sums(u1, u2, generator.table().shape, key_shape, (size + width - 1) / width * width);
    REQUIRE(secrets.size() >= 64);  // Two terms of one table meet for no key.
    CHECK(done_again(secrets[0] + 1, false).empty());
    for (size_t i = 0; i < secrets.size(); ++i) {
      CAPTURE(i);
      const std::vector<U256> again = done_again(secrets[i], i % 3 == 2);
      REQUIRE(again == batch.crafted_alone());
    }
  }
}

TEST_CASE("points that meet when a few signatures are spread over the lanes change no verdict") {
  const unsigned window = GENERATE(14, 16);  // With 14, the terms do not divide evenly.
  const size_t size = GENERATE(1, 2, 3, 8);
  std::mt19937_64 random(size);
  SparseTable generator(window);
  SparseTable key_table(8);
  Batch batch(size, generator, 8, random);
  const Big u1 = random_scalar(random);
  const Big u2 = random_scalar(random);
  generator.prepare(u1);

  for (const auto& probe : lane_probes()) {
    if (size > probe->width()) continue;
    const auto secrets = meetings_in_spread(u1, u2, generator.table().shape, key_table.table().shape,
                                            probe->width() / std::bit_ceil(size));
    REQUIRE(secrets.size() >= 64);
    for (size_t i = 0; i < secrets.size(); ++i) {
      CAPTURE(window, size, name_of(probe->instructions), i);
      key_table.prepare(u2, secrets[i]);
      batch.put(signature(secrets[i], u1, u2, i % 3 == 2), key_table.table());
      probe->verify_spread(batch.tasks(), generator.table());
      batch.expect_all_verdicts();
    }
  }
}

TEST_CASE("points that meet in the lanes' ladder leave their own signature over, and no other") {
  const unsigned window = GENERATE(12, 16);
  const std::string_view key = GENERATE("explicit", "implicit", "implicit, under an issuer with a table");
  const bool implicit = key != "explicit";
  const bool issuer_has_table = key.ends_with("table");
  std::mt19937_64 random(window);
  SparseTable generator(window);
  Batch batch(11, generator, 8, random);
  const Big u1 = random_scalar(random);
  const Big u2 = random_scalar(random);
  generator.prepare(u1);

  // The secret to be chosen is that of the key or, for an implicit key, that of its issuer.
  const Big factor = random_scalar(random);
  const Big nonce = random_scalar(random);
  std::vector<std::pair<Big, Multiple>> points = {{u2, {0, 1}}};
  if (implicit) points.insert(points.begin(), {u2 * factor % order(), {nonce, 0}});
  SparseTable issuer(8);
  std::vector<Multiple> from_issuer;
  if (issuer_has_table) {
    points.pop_back();
    for (const Multiple& term : terms_of_g(u2, issuer.table().shape)) from_issuer.push_back({0, term.fixed});
  }
  const auto put = [&](const Big& secret, bool spoilt) {
    EcdsaJob job = signature(implicit ? factor * nonce + secret : secret, u1, u2, spoilt);
    if (implicit) {
      job.key = implicit_key(compressed(times_g(nonce)), to_bytes32(ByteView(factor.bytes()).first(32)),
                             compressed(times_g(secret)));
    }
    if (issuer_has_table) issuer.prepare(u2, secret);
    batch.put(job, {}, issuer_has_table ? issuer.table() : ec::Table());
  };
  const std::vector<Big> secrets = meetings_in_ladder(u1, points, from_issuer, generator.table().shape);
  REQUIRE(secrets.size() >= 2 * generator.table().shape.rows() + (issuer_has_table ? 64
                                                                  : implicit       ? 200
                                                                                   : 0));

  for (const auto& probe : lane_probes()) {
    const crypto::Instructions instructions = probe->instructions;
    CAPTURE(window, key, name_of(instructions));
    // The back end has the wider table for G only when it has memory to spare.
    const auto backend = crypto::make_cpu_backend(crypto::make_cpu_tables(
        {.table_bytes = window == 16 ? size_t{128} << 20 : 0, .instructions = instructions}));
    put(secrets[0] + 1, false);
    CHECK(probe->verify_first_seen(batch.tasks(), generator.table()).empty());
    CHECK(batch.crafted_verdict() == Verdict::valid);
    batch.expect_all_verdicts();
    for (size_t i = 0; i < secrets.size(); ++i) {
      CAPTURE(i);
      put(secrets[i], i % 3 == 2);
      REQUIRE(probe->verify_first_seen(batch.tasks(), generator.table()) == batch.crafted_alone());
      batch.expect_all_verdicts_but_the_crafted();
      batch.verify_with(*backend);
      batch.expect_all_verdicts();
    }
  }
}

TEST_CASE("table entries are added rightly when the lanes mistake them for meeting points") {
  // A chord's formulas need no curve, so any coordinates serve. Half the pairs share the lowest word of x.
  std::mt19937_64 random(4);
  const Big p = prime();
  const Big r_inverse = Big::power_of_two(256).inverse(p);
  const auto plain = [&](const U256& element) { return big(element) * r_inverse % p; };
  std::vector<Affine> a, b, expected;
  for (size_t i = 0; i < 21; ++i) {
    a.push_back({number(random_scalar(random)), number(random_scalar(random))});
    b.push_back({number(random_scalar(random)), number(random_scalar(random))});
    if (i % 2 == 0) b[i].x[0] = a[i].x[0];
    const Big slope = (plain(b[i].y) - plain(a[i].y)) * ((plain(b[i].x) - plain(a[i].x)) % p).inverse(p);
    const Big x = slope * slope - plain(a[i].x) - plain(b[i].x);
    expected.push_back(as_entry(x, slope * (plain(a[i].x) - x) - plain(a[i].y)));
  }
  for (const auto& probe : lane_probes()) {
    const std::vector<Affine> sums = probe->add_points(a, b);
    for (size_t i = 0; i < sums.size(); ++i) {
      CAPTURE(name_of(probe->instructions), i);
      CHECK((sums[i].x == expected[i].x && sums[i].y == expected[i].y));
    }
  }
}

}  // namespace
}  // namespace v2xauth::test
