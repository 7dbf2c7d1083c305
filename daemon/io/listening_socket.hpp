#pragma once

#include <string>

#include "base/files.hpp"

namespace v2xauth::io {

/// A SOCK_SEQPACKET socket at a path, which its owner and group may use. The path goes with the object.
class ListeningSocket {
 public:
  /// Replaces a socket that a crash left behind. Throws Error for a live one, or any other file.
  explicit ListeningSocket(std::string path);
  ListeningSocket(const ListeningSocket&) = delete;
  ListeningSocket& operator=(const ListeningSocket&) = delete;
  ~ListeningSocket();

  /// What the constructor does first, for a caller that wants to fail early.
  static void make_way_for(const std::string& path);

  int descriptor() const { return socket_.get(); }

  /// A non-blocking connection, or none. A caller for whom there is no descriptor left is hung up on.
  FileDescriptor accept();

 private:
  std::string path_;
  FileDescriptor socket_;
  FileDescriptor reserve_;
  ino_t inode_ = 0;
};

}  // namespace v2xauth::io
