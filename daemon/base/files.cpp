#include "base/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"

namespace v2xauth {

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

Bytes read_file(const std::filesystem::path& path, size_t max_bytes) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw_errno("cannot open " + path.string());
  Bytes content;
  std::array<uint8_t, 16384> block{};
  while (const ssize_t count = read(file.get(), block.data(), block.size())) {
    if (count < 0) throw_errno("cannot read " + path.string());
    append(content, ByteView(block).first(static_cast<size_t>(count)));
    if (content.size() > max_bytes) {
      throw Error(path.string() + " is larger than the limit of " + std::to_string(max_bytes) + " bytes");
    }
  }
  return content;
}

void write_file(const std::filesystem::path& path, ByteView content, mode_t permissions) {
  unlink(path.c_str());  // An old file would keep its own permissions.
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  if (!file) throw_errno("cannot create " + path.string());
  while (!content.empty()) {
    const ssize_t count = write(file.get(), content.data(), content.size());
    if (count < 0) throw_errno("cannot write " + path.string());
    content = content.subspan(static_cast<size_t>(count));
  }
}

}  // namespace v2xauth
