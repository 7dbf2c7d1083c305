#include "tools/traffic/send/send_link.hpp"

#include <openssl/x509v3.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "crypto/openssl/random.hpp"

namespace v2xauth::traffic {
namespace {

using crypto::openssl::require;

constexpr const char* router_key_file = "test-keys/router.key";

struct Holder {
  crypto::KeyPair key;
  Handle<X509, X509_free> certificate;
};

/// X.509 extensions, in the syntax of OpenSSL's configuration files.
using Extensions = std::vector<std::pair<int, std::string>>;

/// Without an issuer, the certificate is self-signed.
Holder certify(const char* key_type, std::string_view name, const Extensions& extensions, WallTime now,
               const Holder* issuer) {
  Holder holder{crypto::KeyPair::generate(key_type), Handle<X509, X509_free>(X509_new())};
  X509* const certificate = holder.certificate.get();
  require(certificate != nullptr, "make a certificate");
  if (issuer == nullptr) issuer = &holder;
  const time_t seconds = std::chrono::system_clock::to_time_t(now);
  const uint64_t serial = big_endian(crypto::random_array<std::array<uint8_t, 7>>()) + 1;
  constexpr int days = 5 * 365;
  require(X509_set_version(certificate, X509_VERSION_3) == 1 &&
              ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) == 1 &&
              X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_ASC,
                                         as_bytes(name).data(), static_cast<int>(name.size()), -1, 0) == 1 &&
              X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate.get())) == 1 &&
              ASN1_TIME_adj(X509_getm_notBefore(certificate), seconds, -1, 0) != nullptr &&
              ASN1_TIME_adj(X509_getm_notAfter(certificate), seconds, days, 0) != nullptr &&
              X509_set_pubkey(certificate, holder.key.get()) == 1,
          "make a certificate");

  X509V3_CTX context;
  X509V3_set_ctx(&context, issuer->certificate.get(), certificate, nullptr, nullptr, 0);
  Extensions all = {{NID_subject_key_identifier, "hash"}, {NID_authority_key_identifier, "keyid"}};
  all.insert(all.end(), extensions.begin(), extensions.end());
  for (const auto& [type, value] : all) {
    if (type == NID_authority_key_identifier && issuer == &holder) continue;
    const Handle<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, type, value.c_str()));
    require(extension && X509_add_ext(certificate, extension.get(), -1) == 1, "add an extension");
  }
  require(X509_sign(certificate, issuer->key.get(), EVP_sha256()) > 0, "sign a certificate");
  return holder;
}

Extensions authority_over(const std::string& prefix) {
  return {{NID_basic_constraints, "critical,CA:TRUE"},
          {NID_key_usage, "critical,keyCertSign,cRLSign"},
          {NID_sbgp_ipAddrBlock, "critical,IPv6:" + prefix}};
}

}  // namespace

void create_router_pki(const std::filesystem::path& directory, WallTime now) {
  const Holder anchor = certify("p256", "v2xauth test anchor", authority_over("2001:db8::/32"), now, nullptr);
  const Holder site =
      certify("p256", "v2xauth test site", authority_over("2001:db8:5e4d::/48"), now, &anchor);
  const Holder router = certify("rsa2048", "v2xauth test router",
                                {{NID_basic_constraints, "critical,CA:FALSE"},
                                 {NID_key_usage, "critical,digitalSignature"},
                                 {NID_ext_key_usage, "sendRouter"},
                                 {NID_sbgp_ipAddrBlock, "critical,IPv6:" + std::string(link_prefix)}},
                                now, &site);
  for (const auto& [name, holder] :
       {std::pair("anchor", &anchor), std::pair("site", &site), std::pair("router", &router)})
    write_file(directory / "trust" / (std::string(name) + ".der"),
               crypto::openssl::to_der(i2d_X509, holder->certificate.get()));
  std::error_code shows_when_writing;
  create_directory((directory / router_key_file).parent_path(), shows_when_writing);
  write_file(directory / router_key_file, router.key.to_pem(), 0600);
}

crypto::KeyPair load_router_key(const std::filesystem::path& directory) {
  const std::filesystem::path file = directory / router_key_file;
  if (!exists(file)) throw Error("there is no " + file.string() + "; make it with generate --scheme send");
  return crypto::KeyPair::read_file(file);
}

}  // namespace v2xauth::traffic
