#include "io/input_stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/error.hpp"

namespace v2xauth::io {

InputStream::InputStream(const std::string& path, std::function<void()> before_waiting)
    : name_(path == "-" ? "standard input" : path),
      before_waiting_(std::move(before_waiting)),
      buffer_(65536) {
  file_ = FileDescriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file_) throw_errno("cannot open " + name_);
}

bool InputStream::fill() {
  pollfd input{.fd = file_.get(), .events = POLLIN, .revents = 0};
  if (poll(&input, 1, 0) == 0) {
    if (before_waiting_) before_waiting_();
    poll(&input, 1, -1);
  }
  const ssize_t count = ::read(file_.get(), buffer_.data() + end_, buffer_.size() - end_);
  if (count < 0) throw_errno("cannot read " + name_);
  end_ += static_cast<size_t>(count);
  return count > 0;
}

ByteView InputStream::peek(size_t count) {
  while (end_ < count && fill()) {
  }
  return ByteView(buffer_).first(end_);
}

ByteView InputStream::read(size_t at_most) {
  if (begin_ == end_) {
    begin_ = end_ = 0;
    fill();
  }
  const ByteView piece = ByteView(buffer_).subspan(begin_, std::min(at_most, end_ - begin_));
  begin_ += piece.size();
  return piece;
}

}  // namespace v2xauth::io
