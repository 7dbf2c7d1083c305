#include "io/file/archive_reader.hpp"

#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/error.hpp"

namespace v2xauth::io {

/// libarchive would read far ahead to find this out, and so hold back the frames of a pipe.
bool ArchiveReader::recognises(ByteView start) {
  constexpr auto magic_numbers = std::to_array<std::string_view>(
      {"BZh", "\xfd\x37zX", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18", "\x04\x22\x4d\x18", "PK\x03\x04"});
  constexpr size_t tar_magic_place = 257;
  const std::string_view text = as_text(start);
  return std::ranges::any_of(magic_numbers,
                             [&](std::string_view magic) { return text.starts_with(magic); }) ||
         (text.size() > tar_magic_place && text.substr(tar_magic_place).starts_with("ustar"));
}

ArchiveReader::ArchiveReader(std::string name, Bytes start, Read source)
    : name_(std::move(name)), packed_(std::move(start)), source_(std::move(source)) {
  if (!archive_) throw std::bad_alloc();
  // These are named, since libarchive would run other programs for some of the rest.
  for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                             archive_read_support_filter_zstd, archive_read_support_filter_lz4,
                             archive_read_support_format_tar, archive_read_support_format_zip_streamable,
                             archive_read_support_format_raw, archive_read_support_format_empty})
    support(archive_.get());
  if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) fail();
  has_ended_ = !find_next_file();
}

la_ssize_t ArchiveReader::supply(archive* /*reader*/, void* self, const void** bytes) {
  auto& unpacker = *static_cast<ArchiveReader*>(self);
  Bytes& packed = unpacker.packed_;
  try {
    if (std::exchange(unpacker.has_supplied_start_, true)) {
      packed.resize(packed_block_bytes);
      packed.resize(unpacker.source_(packed));
    }
  } catch (...) {
    unpacker.failure_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
  unpacker.has_source_ended_ = packed.empty();
  *bytes = packed.data();
  return std::ssize(packed);
}

bool ArchiveReader::find_next_file() {
  constexpr int most_folders = 64;
  for (int skipped = 0; skipped < most_folders; ++skipped) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return false;
    if (status < ARCHIVE_WARN) fail();
    // macOS adds a file of attributes for each real one.
    const char* const path = archive_entry_pathname(entry);
    const bool is_attributes =
        path != nullptr && std::filesystem::path(path).filename().string().starts_with("._");
    if (archive_entry_filetype(entry) == AE_IFREG && !is_attributes) return true;
    constexpr int64_t most_skipped_bytes = 1 << 20;
    if (archive_entry_size(entry) > most_skipped_bytes) break;
  }
  throw Error(name_ + " is an archive of more than one file; unpack it, and name the files");
}

size_t ArchiveReader::read(std::span<uint8_t> space) {
  if (has_ended_) return 0;
  const la_ssize_t count = archive_read_data(archive_.get(), space.data(), space.size());
  // libarchive takes a failure of the source for its end, if that comes between two members.
  if (count < 0 || (count == 0 && failure_)) fail();
  has_ended_ = count == 0;
  if (has_ended_ && find_next_file())
    throw Error(name_ +
                " is an archive of more than one file, and only the first has been read; unpack it, and name "
                "the files");
  // An outer layer, such as gzip around tar, has its checksum after the archive's end.
  while (has_ended_ && !has_source_ended_) {
    packed_.resize(packed_block_bytes);
    has_source_ended_ = source_(packed_) == 0;
  }
  return static_cast<size_t>(count);
}

void ArchiveReader::fail() const {
  if (failure_) std::rethrow_exception(failure_);
  const char* const reason = archive_error_string(archive_.get());
  throw Error(fmt::format(
      "{} {}: {}", name_,
      has_source_ended_ ? "is cut off or damaged, and what stands just before that place has not been read"
                        : "is damaged",
      reason != nullptr ? reason : "it cannot be unpacked"));
}

}  // namespace v2xauth::io
