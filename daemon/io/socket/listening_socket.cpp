#include "io/socket/listening_socket.hpp"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>

#include "base/error.hpp"
#include "io/addresses.hpp"

namespace v2xauth::io {
namespace {

FileDescriptor new_socket() {
  return FileDescriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

/// Unlike create_directories(), this never lets others write in a new directory, whatever the umask.
bool make_directories(const std::filesystem::path& directory) {
  std::filesystem::path so_far;
  for (const std::filesystem::path& part : directory) {
    if (mkdir((so_far /= part).c_str(), 0755) != 0 && errno != EEXIST) return false;
  }
  return true;
}

}  // namespace

SocketAccess access_for_group(const std::string& group) {
  if (group.empty()) return {.permissions = 0600};
  if (const ::group* const entry = getgrnam(group.c_str())) return {.group = entry->gr_gid};
  gid_t number = 0;
  const auto [end, error] = std::from_chars(group.data(), group.data() + group.size(), number);
  if (error != std::errc() || *end != '\0')
    throw Error("there is no group \"" + group + "\" to give the socket to");
  return {.group = number};
}

void ListeningSocket::make_way_for(const std::string& path) {
  const SocketAddress address = unix_address(path);
  struct stat file {};
  if (lstat(path.c_str(), &file) != 0) return;
  if (!S_ISSOCK(file.st_mode)) throw Error("cannot listen on " + path + ": it exists, and is not a socket");
  const FileDescriptor probe = new_socket();
  if (connect(probe.get(), address.get(), address.length) == 0 || errno == EAGAIN || errno == EPROTOTYPE) {
    throw Error("the socket " + path + " is in use by another process; stop that, or choose another path");
  }
  if (errno != ECONNREFUSED || unlink(path.c_str()) != 0) throw_errno("cannot replace the socket " + path);
}

ListeningSocket::ListeningSocket(std::string path, SocketAccess access)
    : path_(std::move(path)), socket_(new_socket()), reserve_(new_socket()) {
  if (!socket_) throw_errno("cannot open a Unix socket");
  const SocketAddress address = unix_address(path_);
  make_way_for(path_);
  if (!make_directories(std::filesystem::path(path_).parent_path()))
    throw_errno("cannot create the directory of the socket " + path_);
  if (bind(socket_.get(), address.get(), address.length) != 0)
    throw_errno("cannot listen on the socket " + path_);
  const auto give_up = [&](const std::string& action) {
    const int cause = errno;
    unlink(path_.c_str());
    errno = cause;
    throw_errno(action);
  };
  // Nobody can connect before listen(), so the permissions are set in time.
  if (access.group && lchown(path_.c_str(), static_cast<uid_t>(-1), *access.group) != 0) {
    give_up("cannot give the socket " + path_ + " to the group " + std::to_string(*access.group) +
            ", of which the daemon's user must be a member");
  }
  struct stat file {};
  if (chmod(path_.c_str(), access.permissions) != 0 || lstat(path_.c_str(), &file) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0)
    give_up("cannot listen on the socket " + path_);
  inode_ = file.st_ino;
}

ListeningSocket::~ListeningSocket() {
  struct stat file {};
  if (lstat(path_.c_str(), &file) == 0 && file.st_ino == inode_) unlink(path_.c_str());
}

FileDescriptor ListeningSocket::accept() {
  const auto next = [&] {
    return FileDescriptor(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  };
  FileDescriptor connection = next();
  if (!connection && (errno == EMFILE || errno == ENFILE)) {
    // The connection is accepted and closed, because in the backlog it would keep the event loop spinning.
    const int cause = errno;
    reserve_ = {};
    next();
    reserve_ = new_socket();
    errno = cause;
    throw_errno("cannot accept it");
  }
  return connection;
}

}  // namespace v2xauth::io
