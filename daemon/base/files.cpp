#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace v2xauth {
namespace {

template <class Content>
Content read_whole(const std::filesystem::path& path, size_t max_bytes) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw_errno("cannot open " + path.string());
  Content content;
  Secret<std::array<uint8_t, 16384>> block;
  while (const ssize_t count = read(file.get(), block.data(), block.size())) {
    if (count < 0) throw_errno("cannot read " + path.string());
    content.insert(content.end(), block.begin(), block.begin() + count);
    if (content.size() > max_bytes) {
      throw Error(path.string() + " is larger than the limit of " + std::to_string(max_bytes) + " bytes");
    }
  }
  return content;
}

bool write_all(const FileDescriptor& file, ByteView content) {
  while (!content.empty()) {
    const ssize_t count = write(file.get(), content.data(), content.size());
    if (count < 0) return false;
    content = content.subspan(static_cast<size_t>(count));
  }
  return true;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

FileDescriptor open_input(const std::string& path) {
  FileDescriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw_errno("cannot open " + input_name(path));
  return file;
}

Bytes read_file(const std::filesystem::path& path, size_t max_bytes) {
  return read_whole<Bytes>(path, max_bytes);
}

SecretBytes read_secret_bytes(const std::filesystem::path& path, size_t max_bytes) {
  return read_whole<SecretBytes>(path, max_bytes);
}

SecretBytes read_secret_text(const std::filesystem::path& path, size_t max_bytes) {
  return as_secret_text(read_secret_bytes(path, max_bytes));
}

SecretBytes as_secret_text(ByteView content) {
  std::string text;
  text.reserve(3 * content.size());  // A reallocation would leave a copy of the key behind.
  TextDecoder().decode(content, text);
  SecretBytes decoded(text.begin(), text.end());
  explicit_bzero(text.data(), text.size());
  return decoded;
}

void require_private(const std::filesystem::path& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) throw_errno("cannot open " + path.string());
  if ((file.st_mode & (S_IROTH | S_IWOTH | S_IWGRP)) == 0) return;
  throw Error(path.string() + " holds a secret key, but " +
              ((file.st_mode & S_IROTH) != 0 ? "is world-readable" : "others may change it") +
              "; set its permissions with chmod 600");
}

std::string file_stamp(const std::filesystem::path& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return {};
  return std::to_string(file.st_ino) + ' ' + std::to_string(file.st_size) + ' ' +
         std::to_string(file.st_ctim.tv_sec) + '.' + std::to_string(file.st_ctim.tv_nsec);
}

void create_file(const std::filesystem::path& path, ByteView content, mode_t permissions) {
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  if (!file) throw_errno("cannot create " + path.string());
  if (write_all(file, content)) return;
  const int cause = errno;
  unlink(path.c_str());
  errno = cause;
  throw_errno("cannot write " + path.string());
}

void write_file(const std::filesystem::path& path, ByteView content, mode_t permissions) {
  if ((permissions & S_IROTH) == 0) {
    unlink(path.c_str());  // An old file would keep its own permissions.
    return create_file(path, content, permissions);
  }
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, permissions));
  if (!file) throw_errno("cannot create " + path.string());
  if (!write_all(file, content)) throw_errno("cannot write " + path.string());
}

void replace_file(const std::filesystem::path& path, ByteView content) {
  const std::filesystem::path draft = draft_of(path);
  unlink(draft.c_str());  // Whoever else may write the folder could have put a link there.
  create_file(draft, content, 0644);
  const FileDescriptor file(open(draft.c_str(), O_RDONLY | O_CLOEXEC));
  if (fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0)
    throw_errno("cannot replace " + path.string());
  // The rename is durable only once the directory is synced. Some file systems cannot, so errors are ignored.
  fsync(FileDescriptor(open(absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC)).get());
}

}  // namespace v2xauth
