#pragma once

#include "scheme/signer.hpp"
#include "schemes/keyed/keys.hpp"

namespace v2xauth::signing {

std::unique_ptr<Signer> make_hash_chain_signer(std::shared_ptr<const trust::Group> group);
std::unique_ptr<Signer> make_dkema_signer(const trust::DkemaSecret& key);

}  // namespace v2xauth::signing
