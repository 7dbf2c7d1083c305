#pragma once

#include "scheme/signer.hpp"
#include "schemes/keyed/keys.hpp"

namespace v2xauth::keyed {

std::unique_ptr<scheme::Signer> make_hash_chain_signer(std::shared_ptr<const Group> group);
std::unique_ptr<scheme::Signer> make_dkema_signer(const DkemaSecret& key);

}  // namespace v2xauth::keyed
