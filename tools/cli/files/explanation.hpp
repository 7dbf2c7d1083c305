#pragma once

#include "scheme/record.hpp"
#include "schemes/dot2/trust/certificate_store.hpp"
#include "schemes/dot2/trust/lists/signed_list.hpp"
#include "schemes/keyed/key_files.hpp"
#include "schemes/send/x509.hpp"

/// Certificates, lists, keys and frames in words. Each part is whole lines, and safe for a terminal.
namespace v2xauth::cli {

/// Describes the certificate, and its issuers as far as the store knows them.
std::string explain_chain(const dot2::Certificate& lowest, dot2::CertificateStore& store);

std::string explain_chain(const send::x509::Chain& chain);

std::string explain_list(const dot2::SignedList& list);
std::string explain_list(const dot2::ManagerLink& link);
std::string explain_list(const dot2::ElectorsList& list);
/// Empty for any other file.
std::string explain_status_file(ByteView file);

/// The secret part of the key is left out.
std::string explain_key(const keyed::KeyFile& key);
std::string explain_frame(const scheme::Record& record);

}  // namespace v2xauth::cli
