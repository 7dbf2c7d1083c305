#pragma once

#include "tools/cli/common/commands.hpp"

/// `sign --detached` and `verify --signature`: DKEMA over whole files.
namespace v2xauth::cli {

void sign_detached(const SignOptions& options);
int verify_detached(const VerifyOptions& options);

}  // namespace v2xauth::cli
