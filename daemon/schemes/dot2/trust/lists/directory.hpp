#pragma once

#include "schemes/dot2/trust/lists/survey.hpp"
#include "trust/load.hpp"

/// This scheme's part of the trust directory. Its items are of the type wire::Certificate, and those in
/// signed_list.hpp.
namespace v2xauth::dot2 {

void read_trust_item(Reader& in, trust::TrustFile& file);
Survey load_directory(trust::Load& load, CertificateStore& store);
std::vector<trust::Learned> learned_items(CertificateStore& store);

}  // namespace v2xauth::dot2
