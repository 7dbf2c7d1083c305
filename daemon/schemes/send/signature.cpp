#include "schemes/send/signature.hpp"

#include <bit>

#include "base/limits.hpp"
#include "crypto/hash/hash.hpp"
#include "schemes/send/der.hpp"

namespace v2xauth::send {
namespace {

using crypto::HashAlgorithm;
using namespace std::string_view_literals;

struct NamedCurve {
  std::string_view identifier;
  size_t bits;
  HashAlgorithm hash;
  /// The Sig ID in the signature agility drafts. Zero is the plain form, which every curve has.
  uint8_t algorithm;
  /// Unset for a curve that only OpenSSL verifies.
  std::optional<Curve> curve;

  size_t bytes() const { return (bits + 7) / 8; }
};

constexpr std::array named_curves = {
    NamedCurve{"\x2a\x86\x48\xce\x3d\x03\x01\x07"sv, 256, HashAlgorithm::sha256, 9, Curve::nist_p256},
    NamedCurve{"\x2b\x81\x04\x00\x22"sv, 384, HashAlgorithm::sha384, 10, Curve::nist_p384},
    NamedCurve{"\x2b\x81\x04\x00\x23"sv, 521, HashAlgorithm::sha512, 11, std::nullopt},
    NamedCurve{"\x2b\x24\x03\x03\x02\x08\x01\x01\x07"sv, 256, HashAlgorithm::sha256, 0,
               Curve::brainpool_p256r1},
    NamedCurve{"\x2b\x24\x03\x03\x02\x08\x01\x01\x0b"sv, 384, HashAlgorithm::sha384, 0,
               Curve::brainpool_p384r1}};

const NamedCurve* curve_of(const KeyInfo& key) {
  const auto* const found = std::ranges::find(named_curves, as_text(key.curve), &NamedCurve::identifier);
  return found != named_curves.end() ? found : nullptr;
}

/// Returns the signature's hash algorithm, or nothing if the option's algorithm does not fit the key.
std::optional<HashAlgorithm> hash_for(const SignatureOption& option, const KeyInfo& key) {
  if (key.kind == KeyInfo::Kind::rsa && option.algorithm <= 1)
    return option.algorithm == 0 ? HashAlgorithm::sha1 : HashAlgorithm::sha256;
  const NamedCurve* const curve = curve_of(key);
  if (curve != nullptr && (option.algorithm == 0 || option.algorithm == curve->algorithm)) return curve->hash;
  return std::nullopt;
}

bool names(const SignatureOption& option, const KeyInfo& key, HashAlgorithm hash) {
  const crypto::Digest digest = digest_of(option.algorithm == 0 ? HashAlgorithm::sha1 : hash, key.encoding);
  return same_bytes(option.key_hash, digest.view().first(key_hash_bytes));
}

std::optional<Refusal> check_size(std::string_view kind, size_t bits, KeySizes allowed) {
  if (bits >= allowed.least && bits <= allowed.most) return std::nullopt;
  return Refusal{
      Outcome::unsupported,
      format_detail("the key has {0} bits, and send.min_{1}_bits and max_{1}_bits allow {2} to {3}", bits,
                    kind, allowed.least, allowed.most)};
}

class Preparation {
 public:
  Preparation(const KeyInfo& key, const crypto::Digest& digest, scheme::Packet& packet, Bytes& job_data)
      : key_(key), digest_(digest), packet_(packet), job_data_(job_data) {}

  SignatureCheck rsa(ByteView padded, KeySizes allowed) {
    const ByteView modulus = key_.modulus;
    if (modulus.empty() || modulus.back() % 2 == 0)
      return {Refusal{Outcome::malformed, "public key: the modulus is even"}};
    const size_t bits = 8 * modulus.size() - std::countl_zero(modulus[0]);
    SignatureCheck check{check_size("rsa", bits, allowed)};
    if (bits > allowed.most || modulus.size() < crypto::rsa::least_modulus_bytes) return check;
    const auto exponent = static_cast<uint32_t>(key_.exponent.size() <= 4 ? big_endian(key_.exponent) : 0);
    if (exponent < 3 || exponent % 2 == 0)
      return {Refusal{Outcome::unsupported, "the key's exponent is not an odd number from 3 to 32 bits"}};

    check.signature = padded.first(std::min(padded.size(), modulus.size()));
    if (padded.size() < modulus.size()) {
      check.flaw = "the signature is shorter than the key";
    } else if (bits > crypto::rsa::widths.back()) {
      leave_to_openssl(check.signature);
    } else {
      packet_.job = crypto::RsaJob{digest_, exponent, joined(modulus, check.signature)};
    }
    return check;
  }

  SignatureCheck ecdsa(ByteView padded, const NamedCurve& named, KeySizes allowed) {
    const ByteView point = key_.point;
    const bool is_whole = point.size() == 1 + 2 * named.bytes() && point[0] == 4;
    if (!is_whole && !(point.size() == 1 + named.bytes() && point[0] / 2 == 1))
      return {Refusal{Outcome::malformed, "public key: the point has no form that fits its curve"}};
    SignatureCheck check{check_size("ec", named.bits, allowed)};
    if (named.bits > allowed.most) return check;

    Reader in(padded);
    const auto [r, s] = der::read_two_numbers(in);
    check.signature = in.since(padded);
    if (!in.ok() || std::max(r.size(), s.size()) > named.bytes()) {
      check.flaw = "the signature is not the DER of two numbers of its curve";
    } else if (named.curve) {
      using Form = crypto::PublicKey::Form;
      const auto number = [&](ByteView bytes) { return crypto::to_curve_number(*named.curve, bytes); };
      const crypto::PublicKey key{.x = number(point.subspan(1, named.bytes())),
                                  .y = number(point.subspan(1 + named.bytes())),
                                  .curve = *named.curve,
                                  .form = is_whole        ? Form::whole
                                          : point[0] == 2 ? Form::even_y
                                                          : Form::odd_y};
      packet_.job = crypto::EcdsaJob{key, number(digest_.view()), number(r), number(s)};
    } else {
      leave_to_openssl(check.signature);
    }
    return check;
  }

 private:
  ByteView joined(ByteView first, ByteView second) {
    job_data_.assign(first.begin(), first.end());
    append(job_data_, second);
    return job_data_;
  }

  void leave_to_openssl(ByteView signature) {
    packet_.job = crypto::RareKeyJob{digest_, key_.encoding.size(), joined(key_.encoding, signature)};
  }

  const KeyInfo& key_;
  crypto::Digest digest_;
  scheme::Packet& packet_;
  Bytes& job_data_;
};

}  // namespace

SignatureOption choose_signature(ByteView signatures, const KeyInfo& key) {
  std::optional<SignatureOption> first;
  std::optional<SignatureOption> fitting;
  size_t tried = 0;
  for_each_option(signatures, [&](NdOption, ByteView encoding) {
    const SignatureOption option(encoding);
    if (!first) first = option;
    if (fitting || encoding.size() == signatures.size() || ++tried > limits::signature_options_tried) return;
    if (const auto hash = hash_for(option, key); hash && names(option, key, *hash)) fitting = option;
  });
  return fitting.value_or(first.value());
}

SignatureCheck prepare_signature(const SignatureOption& option, const KeyInfo& key, ByteView signed_bytes,
                                 const Settings& settings, scheme::Packet& packet, Bytes& job_data) {
  const NamedCurve* const curve = curve_of(key);
  if (key.kind != KeyInfo::Kind::rsa && curve == nullptr)
    return {Refusal{Outcome::unsupported,
                    "the key is not RSA, P-256, P-384, P-521, brainpoolP256r1 or brainpoolP384r1"}};
  const std::optional<HashAlgorithm> hash = hash_for(option, key);
  if (!hash)
    return {
        Refusal{Outcome::unsupported,
                format_detail("signature algorithm {} is unknown, or not for this key", option.algorithm)}};

  Preparation preparation(key, digest_of(*hash, signed_bytes), packet, job_data);
  SignatureCheck check = curve != nullptr
                             ? preparation.ecdsa(option.padded_signature, *curve, settings.ec_bits)
                             : preparation.rsa(option.padded_signature, settings.rsa_bits);
  if (packet.has_job() && !names(option, key, *hash)) {
    packet.job = {};
    check.flaw = "the signature's key hash is not that of the sender's key";
  }
  return check;
}

}  // namespace v2xauth::send
