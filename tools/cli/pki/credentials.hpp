#pragma once

#include "tools/traffic/dot2_writer.hpp"

/// A credential called NAME is the two files NAME.oer and NAME.key, either of which can be given as its name.
namespace v2xauth::cli {

inline std::string credential_stem(const std::string& name) {
  return name.ends_with(".oer") || name.ends_with(".key") ? name.substr(0, name.size() - 4) : name;
}

inline traffic::Credential credential_named(const std::string& name) {
  return traffic::load_credential(credential_stem(name) + ".oer", credential_stem(name) + ".key");
}

/// Takes any file with a certificate, or the name of a credential.
inline Bytes certificate_named(const std::string& name) {
  std::error_code missing;
  return traffic::load_certificate(
      std::filesystem::is_regular_file(name, missing) ? name : credential_stem(name) + ".oer");
}

}  // namespace v2xauth::cli
