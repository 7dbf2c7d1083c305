// Finds a station's certificates and keys in a directory. docs/reference/signing.md describes the layouts.
#include <fmt/format.h>

#include <charconv>
#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "crypto/openssl/curves.hpp"
#include "link/writer.hpp"
#include "schemes/dot2/sending/credential.hpp"
#include "trust/trust_scan.hpp"

namespace v2xauth::dot2 {
namespace {

using std::filesystem::path;

bool is_file(const path& file) {
  std::error_code missing;
  return is_regular_file(file, missing);
}

SecretBytes read_octets_of(const path& file, size_t count) {
  SecretBytes content = read_secret_bytes(file, limits::key_file_bytes);
  if (content.size() == count) return content;
  throw Error(fmt::format("{} has {} bytes, and should have {}", file.string(), content.size(), count));
}

/// The week and the index in a name such as 2A3_13, which are in hex.
std::pair<uint32_t, uint32_t> indices_in(const path& file) {
  const std::string stem = file.stem();
  const char* const end = stem.data() + stem.size();
  uint32_t i = 0, j = 0;
  const auto week = std::from_chars(stem.data(), end, i, 16);
  if (week.ec == std::errc() && week.ptr != end && *week.ptr == '_') {
    const auto index = std::from_chars(week.ptr + 1, end, j, 16);
    if (index.ec == std::errc() && index.ptr == end) return {i, j};
  }
  throw Error(
      "a vehicle's key is derived from the file's name, which must be the week and the index in hex, as in "
      "2A3_13");
}

class CredentialFinder {
 public:
  CredentialFinder(const path& directory, const IssuerFinder& find_issuer,
                   const std::function<void(const std::string&)>& warn)
      : top_(absolute(directory / "").lexically_normal().parent_path()),
        elsewhere_(find_issuer),
        warn_(warn) {}

  std::vector<Credential> find(WallTime now) {
    std::multimap<link::ItsTime, path> by_end;
    for (const path& file : trust::paths_below(top_)) attempt(file, [&] { read(file, by_end); });
    // A bundle for several roadside units has their authorities beside their folders.
    for (const path& file : trust::paths_below(top_.parent_path() / "trustedcerts"))
      attempt(file, [&] { read(file, by_end); });

    std::vector<Credential> found;
    for (auto entry = by_end.rbegin();
         entry != by_end.rend() && (entry->first > link::to_its_time(now) || found.empty()); ++entry)
      attempt(entry->second, [&] { found.push_back(with_key(entry->second)); });
    return found;
  }

 private:
  template <class Step>
  void attempt(const path& file, const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      const bool is_named = std::string_view(error.what()).starts_with(file.native());
      warn_(is_named ? error.what() : file.string() + ": " + error.what());
    }
  }

  void read(const path& file, std::multimap<link::ItsTime, path>& by_end) {
    const std::string extension = lower_case(file.extension().native());
    const path folder = file.parent_path().filename();
    const bool is_in_chain = folder == "trustedcerts" || (folder == "certchain" && file.filename() != "s");
    const bool is_named_so = extension == ".oer" || extension == ".coer" || extension == ".cert" ||
                             extension == ".cer" || extension == ".crt";
    if (!is_file(file) || file.filename().native().starts_with('.') ||
        !(is_named_so || (is_in_chain && extension.empty())))
      return;
    const auto certificate = std::make_shared<Certificate>(load_certificate(file));
    if (!certificate->fields().issuing.empty()) {
      issuers_[big_endian(certificate->id())] = certificate;
    } else if (!is_in_chain) {
      by_end.emplace(certificate->fields().validity.end, file);
      if (by_end.size() <= limits::pooled_certificates) return;
      // The ended ones go first, and then those that begin last.
      const bool has_ended = by_end.begin()->first <= link::to_its_time(wall_now());
      by_end.erase(has_ended ? by_end.begin() : std::prev(by_end.end()));
    }
  }

  CertificatePtr issuer_named(ByteView id) const {
    const auto found = issuers_.find(big_endian(id));
    return found != issuers_.end() ? found->second : elsewhere_ ? elsewhere_(id) : nullptr;
  }

  Credential with_key(const path& file) const {
    const IssuerFinder find_issuer = [this](ByteView id) { return issuer_named(id); };
    for (const std::string extension : {".s", ".S", ".key", ".KEY", ".pem", ".PEM", ".der", ".DER"}) {
      const path key = path(file).replace_extension(extension);
      if (!is_file(key)) continue;
      if (lower_case(extension) == ".s")
        return make_credential(load_certificate(file), derive_key(file, key), find_issuer);
      require_private(key);
      return load_credential(file, key, read_secret_bytes(key, limits::key_file_bytes), find_issuer);
    }
    throw Error("there is no key beside it that ends in .key, .pem, .der or .s");
  }

  /// The private key is r + e * k (SEC 4, section 3.6), for the reconstruction value r in `value`.
  crypto::SigningKey derive_key(const path& file, const path& value) const {
    path bundle = file.parent_path();
    while (!is_file(bundle / "dwnl_sgn.priv") && bundle != top_.parent_path() && bundle.has_relative_path())
      bundle = bundle.parent_path();
    const path base = bundle / "dwnl_sgn.priv";
    if (!is_file(base)) throw Error("its key is derived from dwnl_sgn.priv, which is in no folder above it");
    require_private(base);

    const Certificate certificate(load_certificate(file));
    const CertificatePtr issuer = issuer_named(certificate.fields().issuer);
    if (!issuer)
      throw Error(fmt::format("its issuer {} is neither in trustedcerts/ nor in the trust directory",
                              to_hex(certificate.fields().issuer)));
    const std::optional<crypto::PublicKey> key =
        certificate.fields().implicit ? certificate.key_under(*issuer) : std::nullopt;
    if (!key) throw Error("a key is derived only for an implicit certificate");

    Secret<std::array<uint8_t, 48>> expansion;
    if (const path expansion_key = bundle / "sgn_expnsn.key"; is_file(expansion_key)) {
      const auto [i, j] = indices_in(file);
      expansion = butterfly_expansion(read_octets_of(expansion_key, 16), i, j);
    }
    return crypto::SigningKey::derived(key->curve, read_octets_of(base, 32), expansion, key->factor,
                                       read_octets_of(value, 32));
  }

  path top_;
  const IssuerFinder& elsewhere_;
  const std::function<void(const std::string&)>& warn_;
  std::map<uint64_t, CertificatePtr> issuers_;
};

}  // namespace

Secret<std::array<uint8_t, 48>> butterfly_expansion(ByteView expansion_key, uint32_t i, uint32_t j) {
  link::Writer blocks;
  for (uint32_t t = 1; t <= 3; ++t) blocks.u32(0).u32(i).u32(j).u32(t);
  Secret<std::array<uint8_t, 48>> value;
  const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> aes(EVP_CIPHER_CTX_new());
  int length = 0;
  crypto::openssl::require(
      aes && EVP_EncryptInit_ex(aes.get(), EVP_aes_128_ecb(), nullptr, expansion_key.data(), nullptr) == 1 &&
          EVP_EncryptUpdate(aes.get(), value.data(), &length, blocks.bytes().data(),
                            static_cast<int>(value.size())) == 1,
      "expand a key");
  std::ranges::transform(value, blocks.bytes(), value.begin(), std::bit_xor<uint8_t>());
  return value;
}

std::vector<Credential> load_credentials(const path& directory, WallTime now, const IssuerFinder& find_issuer,
                                         const std::function<void(const std::string&)>& warn) {
  // One mistake, such as the base key's permissions, can concern thousands of files.
  constexpr size_t most_warnings = 10;
  std::vector<std::string> problems;
  const std::function<void(const std::string&)> note = [&](const std::string& problem) {
    problems.push_back(problem);
  };
  std::vector<Credential> found = CredentialFinder(directory, find_issuer, note).find(now);
  if (found.empty())
    throw Error(directory.string() + " holds no certificate with its key" +
                (problems.empty() ? "; a certificate's name must end in .oer, .coer, .cert, .cer or .crt"
                                  : "; " + problems[0]));
  if (problems.size() > most_warnings) {
    problems[most_warnings - 1] = fmt::format("{}: {} more files are of no use", directory.string(),
                                              problems.size() - most_warnings + 1);
    problems.resize(most_warnings);
  }
  if (warn) std::ranges::for_each(problems, warn);
  return found;
}

}  // namespace v2xauth::dot2
