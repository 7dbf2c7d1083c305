#include "tools/cli/bench/crypto_mb.hpp"

#include <dlfcn.h>

#include <map>

#include "base/error.hpp"
#include "crypto/ec/number.hpp"

namespace v2xauth::cli {
namespace {

class CryptoMb final : public crypto::Backend {
 public:
  CryptoMb(const std::string& library, std::span<const crypto::PublicKey> keys)
      : library_(dlopen(library.c_str(), RTLD_NOW)) {
    const char* const name =
        has_384_bits(keys[0].curve) ? "mbx_nistp384_ecdsa_verify_mb8" : "mbx_nistp256_ecdsa_verify_mb8";
    if (library_) verify_eight_ = reinterpret_cast<VerifyEight*>(dlsym(library_.get(), name));
    if (verify_eight_ == nullptr) throw Error(std::string("cannot use crypto_mb: ") + dlerror());
    for (const crypto::PublicKey& key : keys)
      points_[key.x] = {words_of(key.curve, key.x), words_of(key.curve, key.y)};
  }

  std::string_view name() const override { return "crypto_mb"; }
  std::string description() const override { return "eight at once"; }
  size_t best_batch() const override { return lanes; }

  void verify(std::span<const crypto::EcdsaJob> jobs, std::span<crypto::Verdict> verdicts) override {
    for (size_t first = 0; first < jobs.size(); first += lanes) {
      std::array<const uint8_t*, lanes> r{}, s{}, digest{};
      std::array<const uint64_t*, lanes> x{}, y{};
      for (size_t lane = 0; lane < lanes; ++lane) {
        const crypto::EcdsaJob& job = jobs[std::min(first + lane, jobs.size() - 1)];
        const Point& point = points_.at(job.key.x);
        r[lane] = job.r.data();
        s[lane] = job.s.data();
        digest[lane] = job.digest.data();
        x[lane] = point[0].limb.data();
        y[lane] = point[1].limb.data();
      }
      // The status has four bits for each lane, which are zero for a good signature.
      const uint32_t status =
          verify_eight_(r.data(), s.data(), digest.data(), x.data(), y.data(), nullptr, nullptr);
      for (size_t lane = 0; lane < lanes && first + lane < jobs.size(); ++lane)
        verdicts[first + lane] = crypto::verdict_of((status >> 4 * lane & 15) == 0);
    }
  }

 private:
  static constexpr size_t lanes = 8;
  using Point = std::array<crypto::ec::U384, 2>;
  using VerifyEight = uint32_t(const uint8_t* const* r, const uint8_t* const* s, const uint8_t* const* digest,
                               const uint64_t* const* x, const uint64_t* const* y, const uint64_t* const* z,
                               uint8_t* scratch);

  static crypto::ec::U384 words_of(Curve curve, const crypto::CurveNumber& number) {
    return crypto::ec::U384::from_bytes(
        crypto::to_curve_number(Curve::nist_p384, crypto::bytes_of(curve, number)));
  }

  Handle<void, dlclose> library_;
  VerifyEight* verify_eight_ = nullptr;
  std::map<crypto::CurveNumber, Point> points_;
};

}  // namespace

std::unique_ptr<crypto::Backend> open_crypto_mb(const std::string& library,
                                                std::span<const crypto::PublicKey> keys) {
  return std::make_unique<CryptoMb>(library, keys);
}

}  // namespace v2xauth::cli
