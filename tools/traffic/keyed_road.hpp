#pragma once

#include <filesystem>

#include "scheme/signer.hpp"
#include "schemes/keyed/hashchain/group.hpp"
#include "schemes/keyed/rapid/schema.hpp"

/// The test keys of Rapid Authentication, the hash chain and DKEMA are kept in a directory's test-keys/.
namespace v2xauth::traffic {

inline bool is_keyed_scheme(std::string_view scheme) {
  return scheme == "rapid" || scheme == "hashchain" || scheme == "dkema";
}

/// Throws Error if a carrier is named for a scheme that has its own.
void check_carrier(std::string_view scheme, std::string_view carrier);

/// Replaces the scheme's test keys, and returns the configuration that verifies its traffic.
std::string create_test_keys(const std::filesystem::path& directory, std::string_view scheme, WallTime start,
                             const std::optional<keyed::Schema>& schema);

/// Signs for the vehicles of a road. In a group, each has its own pseudonym. Under the other schemes they
/// share a key.
class KeyedSenders {
 public:
  KeyedSenders(const std::filesystem::path& directory, std::string_view scheme);

  /// Null unless the key is structured.
  const keyed::Schema* schema() const { return schema_ ? &*schema_ : nullptr; }
  /// Does the work that would otherwise hold up the first messages.
  void prepare();
  Bytes sign(size_t vehicle, const scheme::Message& message);

 private:
  std::optional<keyed::Schema> schema_;
  std::shared_ptr<const keyed::Group> group_;
  std::vector<std::shared_ptr<scheme::Signer>> signers_;
};

}  // namespace v2xauth::traffic
