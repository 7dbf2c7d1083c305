#pragma once

#include "schemes/dot2/trust/certificate_store.hpp"
#include "schemes/dot2/trust/signed_list.hpp"
#include "trust/load.hpp"

/// This scheme's part of the trust directory. Its items are of the types wire::Certificate and SignedList.
namespace v2xauth::dot2 {

void read_trust_item(Reader& in, trust::TrustFile& file);
void load_directory(trust::Load& load, CertificateStore& store);
std::vector<trust::Learned> learned_items(CertificateStore& store);

}  // namespace v2xauth::dot2
