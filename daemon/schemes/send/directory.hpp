#pragma once

#include "schemes/send/router_paths.hpp"
#include "trust/load.hpp"

/// This scheme's part of the trust directory. Its items are the X.509 certificates and CRLs.
namespace v2xauth::send {

void read_trust_item(Reader& in, trust::TrustFile& file);
void load_directory(trust::Load& load, RouterPaths& routers);
trust::Learned learned_items(RouterPaths& routers);

}  // namespace v2xauth::send
