#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"

namespace v2xauth::io {

/// Who may use a socket.
struct SocketAccess {
  mode_t permissions = 0660;
  /// Without one, it is the process's.
  std::optional<gid_t> group;
};

/// For the owner, and the group of this name or number if it is not empty. Throws Error if there is no such
/// group.
SocketAccess access_for_group(const std::string& group);

/// A SOCK_SEQPACKET socket at a path. The path goes with the object.
class ListeningSocket : Pinned {
 public:
  /// Replaces a socket that a crash left behind. Throws Error for a live one, or any other file.
  explicit ListeningSocket(std::string path, SocketAccess access = {});
  ~ListeningSocket();

  /// What the constructor does first, for a caller that wants to fail early.
  static void make_way_for(const std::string& path);

  int descriptor() const { return socket_.get(); }

  /// A non-blocking connection, or none. With no descriptor left, it hangs up on the caller and throws Error.
  FileDescriptor accept();

 private:
  std::string path_;
  FileDescriptor socket_;
  FileDescriptor reserve_;
  ino_t inode_ = 0;
};

}  // namespace v2xauth::io
