#pragma once

#include "schemes/keyed/envelope.hpp"

/// The payload with which a roadside unit replaces a group's hash chain.
namespace v2xauth::keyed {

/// The public parameters of a hash chain.
struct ChainParameters {
  static constexpr uint64_t most_indices = 65536;
  static constexpr uint64_t longest_period = uint64_t{1} << 31;

  uint32_t group = 0;
  uint32_t generation = 0;
  CompactTime start = 0;
  uint32_t period_ms = 0;
  uint32_t periods = 0;
  /// The number of key indices in each period.
  uint16_t indices = 0;

  KeyName name() const;
  CompactTime end() const { return start + uint64_t{period_ms} * periods; }
  /// Returns why the parameters are invalid, or null if they are valid.
  const char* problem() const;
};

struct WrappedSecret {
  uint32_t node = 0;
  std::array<uint8_t, 40> bytes{};
};

struct KeyUpdate {
  /// This many entries fit one Ethernet frame, together with a certificate.
  static constexpr size_t most_entries = 24;

  ChainParameters terms;
  CompactTime earlier_end = 0;
  std::vector<WrappedSecret> entries;

  /// The bytes that the parts of one update share, and that its wrapping keys depend on.
  Bytes header() const;
  Bytes encoding() const;
};

KeyUpdate read_key_update(Reader& in);

}  // namespace v2xauth::keyed
