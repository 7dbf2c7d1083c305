#if defined(__x86_64__)

#include <immintrin.h>

#include "crypto/mac/dkema.hpp"
#include "crypto/target.hpp"

V2XAUTH_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vbmi")

#include "crypto/mac/dkema_lanes.hpp"

namespace v2xauth::crypto::dkema {
namespace {

/// The substitution table lies in four registers, and a byte permute looks into two of them.
class Vbmi {
 public:
  using Vector = uint64_t __attribute__((vector_size(64)));

  explicit Vbmi(const Tables& tables) {
    std::memcpy(quarters_.data(), tables.substitution.data(), sizeof quarters_);
  }

  [[gnu::always_inline]] Vector substitute(Vector a) const {
    const auto bytes = __m512i(a);
    const __m512i low = _mm512_permutex2var_epi8(__m512i(quarters_[0]), bytes, __m512i(quarters_[1]));
    const __m512i high = _mm512_permutex2var_epi8(__m512i(quarters_[2]), bytes, __m512i(quarters_[3]));
    return Vector(_mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes), low, high));
  }

  V2XAUTH_INLINE Vector rotated(Vector a, const uint8_t* turns) {
    return Vector(
        _mm512_maskz_rolv_epi64(0xff, __m512i(a), _mm512_maskz_cvtepu8_epi64(0xff, _mm_loadu_si64(turns))));
  }

  V2XAUTH_INLINE Vector block_sums(const std::array<Vector, 4>& y) {
    const __m512i first = pair_sums(__m512i(y[0]), __m512i(y[1]));
    const __m512i second = pair_sums(__m512i(y[2]), __m512i(y[3]));
    constexpr int even_quarters = 0x88;
    constexpr int odd_quarters = 0xdd;
    return Vector(_mm512_maskz_shuffle_i64x2(0xff, first, second, even_quarters) ^
                  _mm512_maskz_shuffle_i64x2(0xff, first, second, odd_quarters));
  }

 private:
  V2XAUTH_INLINE __m512i pair_sums(__m512i a, __m512i b) {
    return _mm512_maskz_unpacklo_epi64(0xff, a, b) ^ _mm512_maskz_unpackhi_epi64(0xff, a, b);
  }

  std::array<Vector, 4> quarters_;
};

}  // namespace

void absorb_with_vbmi(const Tables& tables, uint64_t index, ByteView strides, Sum& sum) {
  absorb_on_lanes<Vbmi>(tables, index, strides, sum);
}

}  // namespace v2xauth::crypto::dkema

V2XAUTH_END_TARGET

#endif
