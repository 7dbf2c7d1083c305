#pragma once

#include <bitset>

#include "crypto/p256/table_builder.hpp"

namespace v2xauth::crypto::p256 {

/// 256 KiB for each signer. Wider windows lose more to the cache than they save.
constexpr TableShape signer_table_shape{8};
/// Larger batches no longer fit the second-level cache.
constexpr size_t max_batch = 64;

/// Checks that x(u1 * G + u2 * Q) mod n = r, where u1 = digest / s and u2 = r / s. The signatures of a
/// batch share inversions and nothing else: each gets its own exact verdict.
template <class A>
class BatchVerifier {
 public:
  BatchVerifier(const Affine* generator_table, TableShape generator_shape)
      : generator_table_(generator_table),
        generator_shape_(generator_shape),
        terms_per_signature_(generator_shape.rows() + signer_table_shape.rows()),
        terms_(max_batch * terms_per_signature_),
        points_(max_batch * terms_per_signature_) {}

  /// At most max_batch jobs. `tables[i]` is the table of job i's key, or null.
  void verify(std::span<const EcdsaJob> jobs, std::span<const Affine* const> tables,
              std::span<Verdict> verdicts) {
    std::fill(verdicts.begin(), verdicts.end(), Verdict::invalid);
    prepare(jobs, tables);
    if (!known_.empty()) verify_known(verdicts);
    if (!first_seen_.empty()) verify_first_seen(jobs, verdicts);
  }

 private:
  using P = Points<A>;

  /// A first-seen key gets a single row, and doublings between its digits.
  static constexpr TableShape first_seen_shape{5};
  /// With fewer pairs than this, an inversion costs more than affine additions save.
  static constexpr size_t pairs_worth_an_inversion = 20;
  static constexpr size_t prefetch_distance = 32;

  struct Term {
    const Affine* entry;
    bool negative;
  };

  struct Signature {
    size_t job;
    const Affine* table;
    U256 r;
    U256 u1{};
    U256 u2{};
  };

  /// Sorts the jobs whose r and s are in range into known_ and first_seen_.
  void prepare(std::span<const EcdsaJob> jobs, std::span<const Affine* const> tables) {
    using S = Scalars<A>;
    const auto in_range = [](const U256& number) { return !number.is_zero() && less(number, order.value); };
    std::array<U256, max_batch> s;
    std::array<U256, max_batch> s_inverses;
    std::array<size_t, max_batch> job_of;
    size_t count = 0;
    for (size_t job = 0; job < jobs.size(); ++job) {
      const U256 plain_s = from_bytes(jobs[job].s);
      if (!in_range(plain_s) || !in_range(from_bytes(jobs[job].r))) continue;
      s[count] = S::from_plain(plain_s);
      job_of[count++] = job;
    }
    invert_all<S>(std::span(s).first(count), s_inverses);

    known_.clear();
    first_seen_.clear();
    for (size_t i = 0; i < count; ++i) {
      const size_t job = job_of[i];
      const U256 r = from_bytes(jobs[job].r);
      const U256 digest = reduce_once(from_bytes(jobs[job].digest), 0, order.value);
      // A plain number times a field element is a plain number.
      (tables[job] != nullptr ? known_ : first_seen_)
          .push_back(
              {job, tables[job], r, S::multiply(digest, s_inverses[i]), S::multiply(r, s_inverses[i])});
    }
  }

  /// Sums each signature's terms as a tree, with one inversion for each level of the whole batch.
  void verify_known(std::span<Verdict> verdicts) {
    gather_terms();
    const size_t count = known_.size();
    std::bitset<max_batch> degenerate;
    size_t terms = terms_per_signature_;
    while (terms > 1 && terms / 2 * count >= pairs_worth_an_inversion) {
      // The last half of the terms is added to the first; an odd one in the middle waits.
      const size_t pairs = terms / 2 * count;
      terms -= terms / 2;
      Affine* const low = points_.data();
      const Affine* const high = low + terms * count;
      adder_.add(
          pairs,
          [&](size_t i) {
            return typename AffineAdder<A>::Pair{low + i, high + i, low + i};
          },
          [&](size_t i) { degenerate.set(i % count); });
    }

    for (size_t i = 0; i < count; ++i) {
      const Signature& signature = known_[i];
      Jacobian sum;
      if (degenerate[i]) {  // Only a crafted signature comes here, and it slows only itself.
        add_multiple<A>(sum, generator_table_, generator_shape_, signature.u1);
        add_multiple<A>(sum, signature.table, signer_table_shape, signature.u2);
      } else {
        for (size_t term = 0; term < terms; ++term) P::add_in_place(sum, points_[term * count + i]);
      }
      verdicts[signature.job] = verdict_of(P::x_matches(sum, signature.r));
    }
  }

  /// Copies term t of signature i to points_[t * count + i]. Nearly every entry misses the cache, so the
  /// addresses are listed first, and each entry is requested well before it is read.
  void gather_terms() {
    const size_t count = known_.size();
    for (size_t i = 0; i < count; ++i) {
      size_t position = i;
      const auto list = [&](const Affine& entry, bool negative) {
        terms_[position] = {&entry, negative};
        position += count;
      };
      for_each_term(generator_table_, generator_shape_, known_[i].u1, list);
      for_each_term(known_[i].table, signer_table_shape, known_[i].u2, list);
    }
    const size_t total = count * terms_per_signature_;
    for (size_t i = 0; i < total + prefetch_distance; ++i) {
      if (i < total) __builtin_prefetch(terms_[i].entry);
      if (i < prefetch_distance) continue;
      const Term& term = terms_[i - prefetch_distance];
      points_[i - prefetch_distance] = P::negated_if(term.negative, *term.entry);
    }
  }

  void verify_first_seen(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) {
    keys_.clear();
    std::erase_if(first_seen_, [&](const Signature& signature) {
      const std::optional<Affine> key = P::from_key(jobs[signature.job].key);
      if (key) keys_.push_back(*key);
      return !key;
    });
    builder_.build(keys_, first_seen_shape, 1, points_);

    for (size_t i = 0; i < first_seen_.size(); ++i) {
      const Signature& signature = first_seen_[i];
      const Affine* const multiples = &points_[i * first_seen_shape.row_size()];
      const OddDigits digits(signature.u2, first_seen_shape);
      Jacobian sum;
      for (size_t row = first_seen_shape.rows(); row-- > 0;) {
        P::add_in_place(sum, P::negated_if(digits[row].negative, multiples[digits[row].column]));
        for (unsigned bit = 0; row > 0 && bit < first_seen_shape.window; ++bit) P::double_in_place(sum);
      }
      add_multiple<A>(sum, generator_table_, generator_shape_, signature.u1);
      verdicts[signature.job] = verdict_of(P::x_matches(sum, signature.r));
    }
  }

  const Affine* generator_table_;
  TableShape generator_shape_;
  size_t terms_per_signature_;

  std::vector<Signature> known_;
  std::vector<Signature> first_seen_;
  std::vector<Affine> keys_;
  std::vector<Term> terms_;
  std::vector<Affine> points_;  // Terms of known keys, then rows of first-seen ones, which need less room.
  AffineAdder<A> adder_;
  TableBuilder<A> builder_;
};

}  // namespace v2xauth::crypto::p256
