#pragma once

#include <optional>
#include <string>

/// The subcommands of `v2xauth cga`. Each returns an exit status, or throws Error.
namespace v2xauth::cli {

/// A CGA is read from a file that `cga generate` wrote, or is given by the other fields.
struct CgaInput {
  std::string file;
  std::string address;
  std::string parameters;
  std::optional<std::string> hash;
};

struct CgaOutput {
  std::string file;
  bool json = false;
};

struct CgaGenerateOptions {
  std::string prefix;
  unsigned sec = 1;
  std::string key;
  std::optional<std::string> key_type;
  std::string hash = "sha1";
  std::optional<std::string> modifier;
  std::optional<std::string> backend;
  size_t threads = 0;
  std::string state;
  bool progress = false;
  CgaOutput output;
};
int generate_cga(const CgaGenerateOptions& options);

struct CgaOptions {
  CgaInput input;
  CgaOutput output;
  std::string prefix;
  std::string interface;
};
int verify_cga(const CgaOptions& options);
int renumber_cga(const CgaOptions& options);
int assign_cga(const CgaOptions& options);

}  // namespace v2xauth::cli
