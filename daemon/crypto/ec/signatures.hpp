#pragma once

#include <vector>

#include "crypto/ec/engine.hpp"
#include "crypto/ec/points.hpp"

namespace v2xauth::crypto::ec {

/// ECDSA (SEC 1, section 4.1.4): valid if x(u1 * G + u2 * key) mod n = r, for u1 = digest / s, u2 = r / s.
template <class G>
struct Signature {
  using Element = typename G::Element;

  const Task* task;
  /// False if r or s is outside 1 to n - 1. Both are then set to 1, because the key must still be checked.
  bool in_range;
  Element r;
  Element u1{};
  Element u2{};

  void conclude(bool x_matches) const { *task->verdict = verdict_of(in_range && x_matches); }
};

/// Computes u1 and u2 for a batch of signatures, with one inversion for all.
template <class G>
class SignatureReader {
 public:
  std::span<const Signature<G>> read(std::span<const Task> tasks) {
    signatures_.clear();
    s_.clear();
    for (const Task& task : tasks) {
      const Element r = Element::from_bytes(task.job->r);
      const Element s = Element::from_bytes(task.job->s);
      const bool in_range = is_scalar(r) && is_scalar(s);
      signatures_.push_back({&task, in_range, in_range ? r : Element{1}});
      s_.push_back(in_range ? s : Element{1});
    }
    s_inverses_.resize(s_.size());
    invert_all<S, S::invert_plain>(s_, s_inverses_);
    for (size_t i = 0; i < tasks.size(); ++i) {
      const Element digest = reduce_once(Element::from_bytes(tasks[i].job->digest), 0, S::modulus.value);
      // The Montgomery product of a plain number and one in Montgomery form is plain.
      signatures_[i].u1 = S::multiply(digest, s_inverses_[i]);
      signatures_[i].u2 = S::multiply(signatures_[i].r, s_inverses_[i]);
    }
    return signatures_;
  }

 private:
  using Element = typename G::Element;
  using S = typename G::Scalars;

  static bool is_scalar(const Element& number) { return !number.is_zero() && less(number, S::modulus.value); }

  std::vector<Signature<G>> signatures_;
  std::vector<Element> s_;
  std::vector<Element> s_inverses_;
};

}  // namespace v2xauth::crypto::ec
