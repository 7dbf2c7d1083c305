#if defined(__x86_64__)

#include <immintrin.h>

#include "crypto/mac/dkema.hpp"
#include "crypto/target.hpp"

V2XAUTH_BEGIN_TARGET("avx2")

#include "crypto/mac/dkema_lanes.hpp"

namespace v2xauth::crypto::dkema {
namespace {

/// A byte shuffle looks into 16 bytes, and gives zero for an index whose top bit is set. So each half of the
/// substitution table takes eight shuffles, with the index lowered by 16 for each. Those up to the index's
/// own row answer, and since each row is stored XORed with the one before, their answers add up to that
/// row's.
class Avx2 {
 public:
  using Vector = uint64_t __attribute__((vector_size(32)));

  explicit Avx2(const Tables& tables) {
    for (size_t i = 0; i < rows_.size(); ++i)
      rows_[i] = tables.substitution[i] ^ (i % 128 < 16 ? 0 : tables.substitution[i - 16]);
  }

  [[gnu::always_inline]] Vector substitute(Vector a) const {
    Octets index = Octets(a) & 0x7f;
    __m256i low{};
    __m256i high{};
    V2XAUTH_UNROLL for (size_t start = 0; start < 128; start += 16, index -= 16) {
      low ^= _mm256_shuffle_epi8(row_at(start), __m256i(index));
      high ^= _mm256_shuffle_epi8(row_at(128 + start), __m256i(index));
    }
    return Vector(_mm256_blendv_epi8(low, high, __m256i(a)));
  }

  V2XAUTH_INLINE Vector rotated(Vector a, const uint8_t* turns) {
    const Vector left = Vector(_mm256_cvtepu8_epi64(_mm_loadu_si32(turns))) & 63;
    return a << left | Vector(_mm256_srlv_epi64(__m256i(a), __m256i(64 - left)));
  }

  V2XAUTH_INLINE Vector block_sums(const std::array<Vector, 4>& y) {
    const __m256i first = pair_sums(__m256i(y[0]), __m256i(y[1]));
    const __m256i second = pair_sums(__m256i(y[2]), __m256i(y[3]));
    constexpr int low_halves = 0x20;
    constexpr int high_halves = 0x31;
    return Vector(_mm256_permute2x128_si256(first, second, low_halves) ^
                  _mm256_permute2x128_si256(first, second, high_halves));
  }

 private:
  using Octets = uint8_t __attribute__((vector_size(32)));

  [[gnu::always_inline]] __m256i row_at(size_t start) const {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(&rows_[start])));
  }

  V2XAUTH_INLINE __m256i pair_sums(__m256i a, __m256i b) {
    return _mm256_unpacklo_epi64(a, b) ^ _mm256_unpackhi_epi64(a, b);
  }

  Secret<std::array<uint8_t, 256>> rows_;
};

}  // namespace

void absorb_with_avx2(const Tables& tables, uint64_t index, ByteView strides, Sum& sum) {
  absorb_on_lanes<Avx2>(tables, index, strides, sum);
}

}  // namespace v2xauth::crypto::dkema

V2XAUTH_END_TARGET

#endif
