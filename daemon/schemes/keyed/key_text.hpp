#pragma once

#include "base/memory/secret.hpp"
#include "trust/trust_file.hpp"

/// Reads and writes the lines of a key file. Errors never quote a line, since it could hold a secret.
namespace v2xauth::keyed {

constexpr uint64_t key_file_version = 1;

/// Reads the fields in order. Every read throws Error if its field is missing or damaged.
class KeyTextReader {
 public:
  /// The text must outlive the reader.
  explicit KeyTextReader(std::string_view whole);

  bool is_at(std::string_view field) const;
  std::string_view text(std::string_view field);
  uint64_t number(std::string_view field, uint64_t most);
  std::vector<uint64_t> numbers(std::string_view field, uint64_t most);
  SecretBytes bytes(std::string_view field);
  /// Reads a field that must have exactly as many bytes as `out`.
  void fill(std::string_view field, std::span<uint8_t> out);
  void expect_end() const;

 private:
  std::vector<std::string_view> lines_;
  size_t next_ = 0;
};

class KeyTextWriter {
 public:
  KeyTextWriter() { number(trust::key_file_marker, key_file_version); }

  KeyTextWriter& text(std::string_view field, std::string_view value);
  KeyTextWriter& number(std::string_view field, uint64_t value) { return text(field, std::to_string(value)); }
  KeyTextWriter& bytes(std::string_view field, ByteView value);
  /// Adds the checksum.
  SecretBytes finish();

 private:
  SecretBytes text_;
};

}  // namespace v2xauth::keyed
