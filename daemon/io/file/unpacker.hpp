#pragma once

#include <functional>

#include "base/bytes.hpp"
#include "base/handle.hpp"

namespace v2xauth::io {

/// Takes one layer of compression or archive off a stream. Each kind is made from the file's name, the bytes
/// that have been read already, and the source of the rest. Failures are Errors that name the file.
class Unpacker : public Interface {
 public:
  /// Fills some of the space, and returns how many bytes that is. 0 is the end.
  using Read = std::function<size_t(std::span<uint8_t>)>;

  virtual size_t read(std::span<uint8_t> space) = 0;

 protected:
  static constexpr size_t packed_block_bytes = size_t{16} << 10;
};

}  // namespace v2xauth::io
