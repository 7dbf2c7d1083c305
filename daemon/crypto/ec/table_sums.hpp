#pragma once

#include <bitset>

#include "crypto/ec/affine_adder.hpp"
#include "crypto/ec/signatures.hpp"
#include "crypto/ec/table.hpp"

namespace v2xauth::crypto::ec {

/// The most signatures whose scalars share one inversion.
constexpr size_t signatures_per_run = 256;
/// The most signatures whose points fit the second-level cache together.
constexpr size_t signatures_per_part = 64;

template <class Item, class Use>
void in_pieces(std::span<Item> items, size_t most, const Use& use) {
  for (size_t done = 0; done < items.size(); done += most)
    use(items.subspan(done, std::min(most, items.size() - done)));
}

/// Verifies one signature whose key has a table, with formulas that cover every special case.
template <class G>
void verify_alone(const Signature<G>& signature, const Table& generator) {
  typename G::Jacobian sum;
  add_multiple<G>(sum, generator, signature.u1);
  add_multiple<G>(sum, signature.task->key_table, signature.u2);
  signature.conclude(G::x_matches(sum, signature.r));
}

/// Verifies signatures whose keys have tables. Each signature's entries are summed as a tree, and the batch
/// shares one inversion for each level. Nothing else is shared, so each signature gets its own exact verdict.
template <class G>
class TableSums {
 public:
  /// Takes 1 to signatures_per_part signatures, whose tables must all have the same shape.
  void verify(std::span<const Signature<G>> signatures, const Table& generator) {
    const size_t count = signatures.size();
    size_t terms = generator.shape.rows() + signatures[0].task->key_table.shape.rows();
    gather(signatures, generator, terms * count);

    std::bitset<signatures_per_part> degenerate;
    while (terms > 1 && terms / 2 * count >= pairs_worth_an_inversion) {
      // The last half of the terms is added to the first; an odd one in the middle waits.
      const size_t pairs = terms / 2 * count;
      terms -= terms / 2;
      Affine* const low = points_.data();
      const Affine* const high = low + terms * count;
      adder_.add(
          pairs,
          [&](size_t i) {
            return typename AffineAdder<G>::Pair{low + i, high + i, low + i};
          },
          [&](size_t i) { degenerate.set(i % count); });
    }

    for (size_t i = 0; i < count; ++i) {
      if (degenerate[i]) {  // Only a crafted signature comes here, and it slows only itself.
        verify_alone(signatures[i], generator);
        continue;
      }
      typename G::Jacobian sum;
      for (size_t term = 0; term < terms; ++term) G::add_in_place(sum, points_[term * count + i]);
      signatures[i].conclude(G::x_matches(sum, signatures[i].r));
    }
  }

 private:
  using Affine = typename G::Affine;

  /// With fewer pairs than this, an inversion costs more than affine additions save.
  static constexpr size_t pairs_worth_an_inversion = 20;
  static constexpr size_t prefetch_distance = 32;

  struct Term {
    const Affine* entry;
    bool negative;
  };

  /// Copies term t of signature i to points_[t * count + i]. Nearly every entry misses the cache, so the
  /// addresses are listed first, and each entry is requested well before it is read.
  void gather(std::span<const Signature<G>> signatures, const Table& generator, size_t total) {
    if (terms_.size() < total) {
      terms_.resize(total);
      points_.resize(total);
    }
    for (size_t i = 0; i < signatures.size(); ++i) {
      size_t position = i;
      const auto list = [&](const Affine& entry, bool negative) {
        terms_[position] = {&entry, negative};
        position += signatures.size();
      };
      for_each_term<G>(generator, signatures[i].u1, list);
      for_each_term<G>(signatures[i].task->key_table, signatures[i].u2, list);
    }
    for (size_t i = 0; i < total + prefetch_distance; ++i) {
      if (i < total) __builtin_prefetch(terms_[i].entry);
      if (i < total && sizeof(Affine) > 64) __builtin_prefetch(&terms_[i].entry->y.limb.back());
      if (i < prefetch_distance) continue;
      const Term& term = terms_[i - prefetch_distance];
      points_[i - prefetch_distance] = G::negated_if(term.negative, *term.entry);
    }
  }

  std::vector<Term> terms_;
  std::vector<Affine> points_;
  AffineAdder<G> adder_;
};

}  // namespace v2xauth::crypto::ec
