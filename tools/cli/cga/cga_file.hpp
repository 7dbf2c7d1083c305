#pragma once

#include <nlohmann/json_fwd.hpp>

#include "schemes/send/cga.hpp"
#include "tools/cli/cga/cga.hpp"

/// How `v2xauth cga` reads, prints and saves an address with its parameters.
namespace v2xauth::cli {

/// The format version of a CGA's file, and of a search's saved state.
constexpr int file_version = 1;

struct Cga {
  Ipv6Address address{};
  Bytes parameters;
  crypto::HashAlgorithm hash = crypto::HashAlgorithm::sha1;

  /// The views point into `parameters`. Throws Error if those cannot be read.
  send::CgaParameters fields() const;
  /// The CGA for another prefix and collision count, with the same key, modifier and Sec.
  Cga moved_to(ByteView prefix, uint8_t collisions) const;
};

/// Throws Error for unreadable input, but does not check that the address matches the parameters.
Cga read_cga(const CgaInput& input);

/// Prints the CGA with the fields of `more`, and then writes the output file if one is named.
void report_cga(const Cga& cga, const CgaOutput& output, const nlohmann::ordered_json& more);

/// Reads a JSON object that has `file_version`. Throws an Error that names the file.
nlohmann::json read_json_file(const std::string& path, std::string_view what);

}  // namespace v2xauth::cli
