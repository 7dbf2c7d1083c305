#pragma once

#include "base/bytes.hpp"

namespace v2xauth::keyed {

/// The messages that a structured Rapid key can sign. A message's text is its components' values joined by
/// commas. Its payload is the index of each value in its component's list.
class Schema {
 public:
  static constexpr size_t most_psids = 256;
  static constexpr size_t most_components = 25;
  static constexpr size_t most_values = 4096;
  static constexpr size_t most_values_in_all = 14336;
  static constexpr size_t longest_value = 512;

  struct Component {
    std::string name;
    std::vector<std::string> values;
  };
  using Places = std::array<uint16_t, most_components>;

  /// Throws an Error that names what is missing, doubled or beyond a limit.
  Schema(std::vector<uint64_t> psids, std::vector<Component> components);

  const std::vector<uint64_t>& psids() const { return psids_; }
  const std::vector<Component>& components() const { return components_; }
  size_t payload_bytes() const;

  /// Throws an Error that names the component and the values that it can have.
  Bytes payload_of(std::string_view text) const;
  /// Returns the index of each component's value, or nothing if the payload does not fit the schema.
  std::optional<Places> places_in(ByteView payload) const;
  void write_text(const Places& places, std::string& text) const;

 private:
  std::vector<uint64_t> psids_;
  std::vector<Component> components_;
};

}  // namespace v2xauth::keyed
