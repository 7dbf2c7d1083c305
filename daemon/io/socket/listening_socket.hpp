#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"

namespace v2xauth::io {

/// Who may use a socket.
struct SocketAccess {
  mode_t permissions = 0660;
  /// If absent, the socket has the process's group.
  std::optional<gid_t> group;
};

/// Gives access to the owner, and to the group of this name or number unless that is empty. Throws Error if
/// there is no such group.
SocketAccess access_for_group(const std::string& group);

/// A SOCK_SEQPACKET socket at a path, which the destructor removes.
class ListeningSocket : Pinned {
 public:
  /// Replaces a socket that a crash left behind. Throws Error if the path is a live socket or any other file.
  explicit ListeningSocket(std::string path, SocketAccess access = {});
  ~ListeningSocket();

  /// Clears the path as the constructor does, for a caller that wants to fail early.
  static void make_way_for(const std::string& path);

  int descriptor() const { return socket_.get(); }

  /// Returns a non-blocking connection, if any. If descriptors have run out, hangs up and throws Error.
  FileDescriptor accept();

 private:
  std::string path_;
  FileDescriptor socket_;
  FileDescriptor reserve_;
  ino_t inode_ = 0;
};

}  // namespace v2xauth::io
