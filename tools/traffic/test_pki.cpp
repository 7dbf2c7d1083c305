#include "tools/traffic/test_pki.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "wire/services.hpp"

namespace v2xauth::traffic {
namespace {

using namespace std::chrono_literals;

constexpr const char* root_file = "trust/root.oer";
constexpr const char* authority_file = "trust/authority.oer";
constexpr const char* authority_key_file = "authority.key";

}  // namespace

TestPki TestPki::create(WallTime now) {
  constexpr uint32_t year = 8766;
  const wire::ItsTime start = wire::to_its_time(now - 24h);
  // An ETSI SSP starts with its version, which the authority fixes.
  const std::vector<RangeSpec> services = {
      {wire::psid::bsm},
      {wire::psid::cam, {0x01, 0xff, 0xfc}, {0xff, 0x00, 0x03}},
      {wire::psid::denm, {0x01, 0xff, 0xff, 0xff}, {0xff, 0x00, 0x00, 0x00}},
  };
  const Credential root = issue(
      {.name = "v2xauth test root", .start = start, .hours = 10 * year, .issuing = {{.min_chain_length = 2}}},
      nullptr);
  return {
      root,
      issue({.name = "v2xauth test authority", .start = start, .hours = 5 * year, .issuing = {{services}}},
            &root)};
}

void TestPki::save(const std::filesystem::path& directory) const {
  std::error_code error;
  std::filesystem::create_directories(directory / "trust", error);
  if (error) throw Error("cannot create " + (directory / "trust").string() + ": " + error.message());
  write_file(directory / root_file, root.certificate);
  write_file(directory / authority_file, authority.certificate);
  write_file(directory / authority_key_file, authority.key.to_pem(), 0600);
}

Credential TestPki::load_authority(const std::filesystem::path& directory) {
  const std::filesystem::path key_file = directory / authority_key_file;
  const Bytes pem = read_file(key_file, limits::trust_file_bytes);
  Bytes certificate = read_file(directory / authority_file, limits::certificate_bytes);
  try {
    return {crypto::SigningKey::from_pem(pem), std::move(certificate)};
  } catch (const Error& error) {
    throw Error(key_file.string() + ": " + error.what());
  }
}

Credential issue_pseudonym(const Credential& authority, const std::vector<PermissionSpec>& permissions,
                           WallTime now) {
  return issue({.start = wire::to_its_time(now - 1h), .hours = 168, .permissions = permissions}, &authority);
}

}  // namespace v2xauth::traffic
