#include "schemes/send/x509.hpp"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "crypto/openssl/curves.hpp"

namespace v2xauth::send::x509 {
namespace {

using crypto::openssl::require;

/// OpenSSL rates SHA-1 at this many bits of security, and MD5 at fewer.
constexpr int least_signature_security_bits = 63;

void free_blocks(IPAddrBlocks* blocks) { sk_IPAddressFamily_pop_free(blocks, IPAddressFamily_free); }
void free_stack(STACK_OF(X509) * stack) { sk_X509_free(stack); }
using Stack = Handle<STACK_OF(X509), free_stack>;

/// OpenSSL keeps the reasons for a failure until they are cleared.
bool succeeded(bool has_succeeded) {
  if (!has_succeeded) ERR_clear_error();
  return has_succeeded;
}

template <class Object>
std::shared_ptr<Object> take(ByteView& der, Object* (*decode)(Object**, const uint8_t**, long),
                             void (*release)(Object*)) {
  const uint8_t* cursor = der.data();
  Object* const object = decode(nullptr, &cursor, static_cast<long>(der.size()));
  if (!succeeded(object != nullptr)) return nullptr;
  der = der.subspan(static_cast<size_t>(cursor - der.data()));
  return {object, release};
}

std::string text_of(const X509_NAME* name) {
  std::array<char, 256> text{};
  X509_NAME_oneline(name, text.data(), text.size());
  return text.data();
}

std::optional<WallTime> time_of(const ASN1_TIME* time) {
  tm parts{};
  if (time == nullptr || !succeeded(ASN1_TIME_to_tm(time, &parts) == 1)) return std::nullopt;
  return from_unix(timegm(&parts), 0);
}

/// Appends the certificate's addresses of one family. Returns whether it inherits them from its issuer.
bool add_addresses(const Certificate& certificate, std::string_view family, std::vector<Ipv6Range>& ranges) {
  const Handle<IPAddrBlocks, free_blocks> blocks(static_cast<IPAddrBlocks*>(
      X509_get_ext_d2i(certificate.get(), NID_sbgp_ipAddrBlock, nullptr, nullptr)));
  for (int i = 0; i < sk_IPAddressFamily_num(blocks.get()); ++i) {
    const IPAddressFamily& block = *sk_IPAddressFamily_value(blocks.get(), i);
    if (as_text({block.addressFamily->data, static_cast<size_t>(block.addressFamily->length)}) != family)
      continue;
    if (block.ipAddressChoice->type == IPAddressChoice_inherit) return true;
    IPAddressOrRanges* const items = block.ipAddressChoice->u.addressesOrRanges;
    for (int j = 0; j < sk_IPAddressOrRange_num(items); ++j) {
      Ipv6Range range;
      if (X509v3_addr_get_range(sk_IPAddressOrRange_value(items, j), IANA_AFI_IPV6, range.first.data(),
                                range.last.data(), sizeof range.first) != 0)
        ranges.push_back(range);
    }
  }
  return false;
}

Stack stack_of(std::span<const Certificate> certificates) {
  Stack stack(sk_X509_new_null());
  require(stack != nullptr, "hold a chain");
  for (const Certificate& certificate : certificates)
    require(sk_X509_push(stack.get(), certificate.get()) > 0, "hold a chain");
  return stack;
}

bool is_chain_building_error(int error) {
  return error == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT ||
         error == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY ||
         error == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT || error == X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN;
}

}  // namespace

/// After two SEQUENCE headers, a CRL has version 2 or its signature algorithm, whereas a certificate has
/// version 3 or its serial number. Input that ends earlier could be either, and counts as a CRL.
bool starts_like_revocation_list(ByteView bytes) {
  for (int depth = 0; depth < 2; ++depth) {
    if (bytes.size() < 2) return true;
    if (bytes[0] != 0x30) return false;
    bytes = bytes.subspan(std::min<size_t>(bytes.size(), bytes[1] < 0x80 ? 2 : 2 + (bytes[1] & 0x7f)));
  }
  return bytes.empty() || bytes[0] == 0x30 ||
         std::string_view("\x02\x01\x01").starts_with(as_text(bytes).substr(0, 3));
}

Certificate take_certificate(ByteView& der) { return take(der, d2i_X509, X509_free); }
RevocationList take_revocation_list(ByteView& der) { return take(der, d2i_X509_CRL, X509_CRL_free); }

std::string subject_of(const Certificate& certificate) {
  return text_of(X509_get_subject_name(certificate.get()));
}
std::string issuer_of(const Certificate& certificate) {
  return text_of(X509_get_issuer_name(certificate.get()));
}

Bytes key_of(const Certificate& certificate) {
  return crypto::openssl::to_der(i2d_X509_PUBKEY, X509_get_X509_PUBKEY(certificate.get()));
}

bool is_named_as_issuer(const Certificate& issuer, const Certificate& certificate) {
  return X509_NAME_cmp(X509_get_subject_name(issuer.get()), X509_get_issuer_name(certificate.get())) == 0;
}

bool is_self_signed(const Certificate& certificate) {
  return succeeded(X509_self_signed(certificate.get(), 0) == 1);
}

Validity validity_of(const Chain& chain) {
  Validity all;
  for (const Certificate& link : chain) {
    all.from = std::max(all.from, time_of(X509_get0_notBefore(link.get())).value_or(from_unix(INT64_MAX, 0)));
    all.until = std::min(all.until, time_of(X509_get0_notAfter(link.get())).value_or(WallTime()));
  }
  return all;
}

std::vector<Ipv6Range> addresses_of(const Chain& chain) {
  using namespace std::string_view_literals;
  std::vector<Ipv6Range> ranges;
  for (const std::string_view family : {"\0\2"sv, "\0\2\1"sv}) {
    for (const Certificate& link : chain) {
      if (!add_addresses(link, family, ranges)) break;
    }
  }
  ERR_clear_error();
  return ranges;
}

bool is_for_a_router(const Certificate& certificate) {
  const Handle<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free> usages(static_cast<EXTENDED_KEY_USAGE*>(
      X509_get_ext_d2i(certificate.get(), NID_ext_key_usage, nullptr, nullptr)));
  bool is_router = false;
  for (int i = 0; i < sk_ASN1_OBJECT_num(usages.get()); ++i)
    is_router = is_router || OBJ_obj2nid(sk_ASN1_OBJECT_value(usages.get(), i)) == NID_sendRouter;
  return succeeded(is_router && X509_get_ext_by_NID(certificate.get(), NID_sbgp_ipAddrBlock, -1) >= 0 &&
                   (X509_get_extension_flags(certificate.get()) & EXFLAG_KUSAGE) != 0 &&
                   (X509_get_key_usage(certificate.get()) & KU_DIGITAL_SIGNATURE) != 0);
}

Check check_chain(Chain& chain) {
  const Stack anchor = stack_of(std::span(chain).last(1));
  const Stack others = stack_of(std::span(chain).subspan(1));
  const Handle<X509_STORE_CTX, X509_STORE_CTX_free> context(X509_STORE_CTX_new());
  require(context && X509_STORE_CTX_init(context.get(), nullptr, chain[0].get(), others.get()) == 1,
          "start to check a chain");
  X509_STORE_CTX_set0_trusted_stack(context.get(), anchor.get());
  X509_STORE_CTX_set_flags(context.get(), X509_V_FLAG_NO_CHECK_TIME | X509_V_FLAG_CHECK_SS_SIGNATURE);
  if (!succeeded(X509_verify_cert(context.get()) == 1)) {
    const int error = X509_STORE_CTX_get_error(context.get());
    return {.problem = is_chain_building_error(error) ? "" : X509_verify_cert_error_string(error)};
  }
  // An anchor is trusted because it is configured, so the hash of its self-signature does not matter.
  int bits = 0;
  if (chain.size() > 1 &&
      !succeeded(X509_get_signature_info(chain[0].get(), nullptr, nullptr, &bits, nullptr) == 1 &&
                 bits >= least_signature_security_bits))
    return {.problem = "it is signed with a hash that is broken"};

  STACK_OF(X509)* const used = X509_STORE_CTX_get0_chain(context.get());
  Chain checked;
  for (int i = 0; i < sk_X509_num(used); ++i) {
    require(X509_up_ref(sk_X509_value(used, i)) == 1, "hold a chain");
    checked.emplace_back(sk_X509_value(used, i), X509_free);
  }
  chain = std::move(checked);
  return {.holds = true};
}

bool has_signed(const Certificate& issuer, const RevocationList& list) {
  EVP_PKEY* const key = X509_get0_pubkey(issuer.get());
  return succeeded(key != nullptr &&
                   X509_NAME_cmp(X509_get_subject_name(issuer.get()), X509_CRL_get_issuer(list.get())) == 0 &&
                   X509_CRL_verify(list.get(), key) == 1);
}

bool is_listed(const RevocationList& list, const Certificate& certificate) {
  return X509_CRL_get0_by_cert(list.get(), nullptr, certificate.get()) == 1;
}

bool is_named_as_issuer(const Certificate& issuer, const RevocationList& list) {
  const Handle<AUTHORITY_KEYID, AUTHORITY_KEYID_free> key_id(static_cast<AUTHORITY_KEYID*>(
      X509_CRL_get_ext_d2i(list.get(), NID_authority_key_identifier, nullptr, nullptr)));
  return X509_NAME_cmp(X509_get_subject_name(issuer.get()), X509_CRL_get_issuer(list.get())) == 0 &&
         X509_check_akid(issuer.get(), key_id.get()) == X509_V_OK;
}

bool have_one_issuer(const RevocationList& a, const RevocationList& b) {
  return X509_CRL_cmp(a.get(), b.get()) == 0;
}

Bytes der_of(const Certificate& certificate) { return crypto::openssl::to_der(i2d_X509, certificate.get()); }

Bytes der_of(const RevocationList& list) { return crypto::openssl::to_der(i2d_X509_CRL, list.get()); }

std::optional<WallTime> this_update_of(const RevocationList& list) {
  return time_of(X509_CRL_get0_lastUpdate(list.get()));
}

std::optional<WallTime> next_update_of(const RevocationList& list) {
  return time_of(X509_CRL_get0_nextUpdate(list.get()));
}

}  // namespace v2xauth::send::x509
