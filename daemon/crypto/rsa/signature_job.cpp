#include "crypto/rsa/signature_job.hpp"

#include <algorithm>

#include "crypto/rsa/modulus.hpp"

namespace v2xauth::crypto::rsa {
namespace {

/// The DER in front of each digest in a DigestInfo: the algorithm, NULL, and the header of an OCTET STRING.
constexpr auto sha1_header = std::to_array<uint8_t>(
    {0x30, 0x21, 0x30, 0x09, 0x06, 0x05, 0x2b, 0x0e, 0x03, 0x02, 0x1a, 0x05, 0x00, 0x04, 0x14});
constexpr auto sha256_header =
    std::to_array<uint8_t>({0x30, 0x31, 0x30, 0x0d, 0x06, 0x09, 0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04,
                            0x02, 0x01, 0x05, 0x00, 0x04, 0x20});

}  // namespace

/// Builds the expected padding, to be compared whole. Parsing it has let forgeries through in other software.
Operands::Operands(const RsaJob& job) {
  std::array<uint8_t, sizeof(Limbs)> buffer;
  const std::span<uint8_t> encoded = std::span(buffer).first(job.modulus().size());
  const ByteView header = job.digest.algorithm == HashAlgorithm::sha1 ? ByteView(sha1_header) : sha256_header;
  const std::span<uint8_t> tail = encoded.last(1 + header.size() + job.digest.view().size());
  std::ranges::fill(encoded, 0xff);
  encoded[0] = tail[0] = 0;
  encoded[1] = 1;
  std::ranges::copy(job.digest.view(), std::ranges::copy(header, tail.begin() + 1).out);

  read_limbs(job.modulus(), modulus);
  read_limbs(job.signature(), signature);
  read_limbs(encoded, expected);
}

}  // namespace v2xauth::crypto::rsa
