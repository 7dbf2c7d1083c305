#pragma once

#include "schemes/keyed/hashchain/group.hpp"

namespace v2xauth::keyed {

/// Each signer of a group has a pseudonym of its own.
std::unique_ptr<scheme::Signer> make_hash_chain_signer(std::shared_ptr<const Group> group);

}  // namespace v2xauth::keyed
