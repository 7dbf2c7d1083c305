#include "tools/cli/cga/cga.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "crypto/openssl/key_pair.hpp"
#include "io/log.hpp"
#include "io/netlink/address_claim.hpp"
#include "tools/cli/cga/cga_file.hpp"
#include "tools/cli/cga/cga_search.hpp"
#include "tools/cli/common/new_files.hpp"
#include "tools/cli/common/stop_signal.hpp"

namespace v2xauth::cli {
namespace {

Bytes prefix_flag(const std::string& text) {
  const std::optional<Ipv6Prefix> prefix = parse_ipv6_prefix(text);
  if (!prefix)
    throw Error(fmt::format("--prefix: \"{}\" is not an IPv6 prefix, such as 2001:db8::/64", text));
  if (prefix->length != 64)
    throw Error(fmt::format("--prefix: that of a CGA has 64 bits, not {}", prefix->length));
  if (is_multicast(prefix->address)) throw Error("--prefix: a CGA cannot be a multicast address");
  return {prefix->address.begin(), prefix->address.begin() + 8};
}

Bytes public_key_for(const CgaGenerateOptions& options) {
  std::error_code missing;
  if (std::filesystem::exists(options.key, missing)) {
    if (options.key_type) io::log::warning(options.key + " exists, so --key-type is not used");
    return crypto::KeyPair::read_file(options.key).public_der();
  }
  const crypto::KeyPair key = crypto::KeyPair::generate(options.key_type.value_or("rsa2048"));
  create_file(options.key, key.to_pem(), 0600);
  return key.public_der();
}

/// Returns why the CGA is invalid, or null if it is valid.
const char* flaw_of(const Cga& cga) {
  if (send::cga::sec_of(cga.address) > send::cga::highest_sec)
    return "the address has a Sec above 2, for which no hash is registered";
  return send::cga::mismatch(cga.address, cga.fields(), cga.hash);
}

Cga read_valid_cga(const CgaInput& input) {
  Cga cga = read_cga(input);
  if (const char* const flaw = flaw_of(cga))
    throw Error(fmt::format("{} is not a CGA of these parameters: {}", to_text(cga.address), flaw));
  return cga;
}

/// Checks the output path before the search, whose result would otherwise be lost.
void check_output(const CgaOutput& output) {
  if (output.file.empty()) return;
  refuse_to_replace_key("--out", output.file);
  std::error_code missing;
  if (!is_directory(std::filesystem::absolute(output.file).parent_path(), missing) ||
      std::filesystem::is_directory(output.file, missing))
    throw Error("--out: " + output.file + " is not a file in a directory that exists");
}

}  // namespace

int generate_cga(const CgaGenerateOptions& options) {
  const Bytes prefix = prefix_flag(options.prefix);
  const Bytes key = public_key_for(options);
  check_output(options.output);
  const crypto::HashAlgorithm hash = crypto::hash_algorithm_named(options.hash);
  if (hash != crypto::HashAlgorithm::sha1)
    io::log::warning("only SHA-1 is standard, so other SEND nodes will refuse this address");
  Cga cga{.parameters = send::write_cga_parameters(crypto::search::Modifier(), prefix, 0, key), .hash = hash};
  cga.fields();  // Throws for a key that no CGA option can hold.

  const FoundModifier found = find_modifier(send::cga::puzzle_for(key, options.sec, hash), options);
  std::ranges::copy(found.modifier, cga.parameters.begin());
  cga.address = send::cga::address_of(cga.parameters, options.sec, hash);
  report_cga(cga, options.output,
             {{"tries", found.tries},
              {"seconds", std::round(1000 * found.seconds) / 1000},
              {"searchers", found.searchers}});
  return 0;
}

int verify_cga(const CgaOptions& options) {
  check_output(options.output);
  const Cga cga = read_cga(options.input);
  const char* const flaw = flaw_of(cga);
  nlohmann::ordered_json verdict = {{"cga", flaw != nullptr ? "invalid" : "valid"}};
  if (flaw != nullptr) verdict["detail"] = flaw;
  report_cga(cga, options.output, verdict);
  return flaw != nullptr ? 1 : 0;
}

int renumber_cga(const CgaOptions& options) {
  check_output(options.output);
  report_cga(read_valid_cga(options.input).moved_to(prefix_flag(options.prefix), 0), options.output, {});
  return 0;
}

int assign_cga(const CgaOptions& options) {
  check_output(options.output);
  const StopSignal stop;
  for (Cga cga = read_valid_cga(options.input);;) {
    const io::Claim claim =
        io::claim_address(options.interface, cga.address, [&] { return static_cast<bool>(stop); });
    if (claim != io::Claim::duplicate) {
      if (claim == io::Claim::unchecked)
        io::log::warning(options.interface + " does no duplicate address detection");
      report_cga(cga, options.output, {{"interface", options.interface}});
      return 0;
    }
    const send::CgaParameters fields = cga.fields();
    if (fields.collisions == send::cga::most_collisions) {
      io::log::error(to_text(cga.address) +
                     " is taken too, and the collision count can go no higher; someone on the link may be "
                     "claiming every address");
      return 1;
    }
    io::log::warning(to_text(cga.address) + " is taken; raising the collision count");
    cga = cga.moved_to(fields.prefix, static_cast<uint8_t>(fields.collisions + 1));
  }
}

}  // namespace v2xauth::cli
