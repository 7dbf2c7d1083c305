#include "io/file/input_stream.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

namespace v2xauth::io {

InputStream::InputStream(const std::string& path, InputSettings settings)
    : name_(settings.name.empty() ? input_name(path) : settings.name),
      settings_(std::move(settings)),
      buffer_(65536) {
  file_ = open_input(path);
  if (as_text(peek(2)).starts_with("\x1f\x8b")) start_decompressing();
}

size_t InputStream::read_from_file(std::span<uint8_t> space) {
  pollfd input{.fd = file_.get(), .events = POLLIN, .revents = 0};
  // The wait is short, because a stop signal may arrive just before it, or go to another thread.
  constexpr int stop_check_ms = 200;
  bool is_ready = poll(&input, 1, 0) > 0;
  if (!is_ready && settings_.before_waiting) settings_.before_waiting();
  while (settings_.is_stopped) {
    if (settings_.is_stopped()) throw Interrupted("a signal has stopped the reading of " + name_);
    if (is_ready) break;
    is_ready = poll(&input, 1, stop_check_ms) > 0;
  }
  if (!is_ready) poll(&input, 1, -1);
  const ssize_t count = ::read(file_.get(), space.data(), space.size());
  if (count < 0) throw_errno("cannot read " + name_);
  return static_cast<size_t>(count);
}

void InputStream::start_decompressing() {
  gzip_.reset(new z_stream{}, [](z_stream* stream) {
    inflateEnd(stream);
    delete stream;
  });
  constexpr int gzip_wrapper = 16;
  if (inflateInit2(gzip_.get(), gzip_wrapper + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  compressed_ = buffer_;
  gzip_->next_in = compressed_.data();
  gzip_->avail_in = static_cast<uInt>(std::exchange(end_, 0));
}

size_t InputStream::decompress(std::span<uint8_t> space) {
  while (true) {
    // Files joined with cat are one gzip file of several members.
    if (between_members_ && gzip_->avail_in > 0) {
      inflateReset(gzip_.get());
      between_members_ = false;
    }
    gzip_->next_out = space.data();
    gzip_->avail_out = static_cast<uInt>(space.size());
    const int status = inflate(gzip_.get(), Z_NO_FLUSH);
    between_members_ = status == Z_STREAM_END;
    // zlib repeats an error on the next call, so the bytes before it are returned first.
    if (gzip_->avail_out < space.size()) return space.size() - gzip_->avail_out;
    if (status != Z_OK && status != Z_BUF_ERROR && status != Z_STREAM_END) {
      throw Error(name_ +
                  " is a damaged gzip file: " + (gzip_->msg != nullptr ? gzip_->msg : zError(status)));
    }
    if (gzip_->avail_in > 0) continue;
    gzip_->next_in = compressed_.data();
    gzip_->avail_in = static_cast<uInt>(read_from_file(compressed_));
    if (gzip_->avail_in > 0) continue;
    if (between_members_) return 0;
    throw Error(name_ + " is cut off: its gzip data is incomplete");
  }
}

bool InputStream::fill() {
  const std::span<uint8_t> space = std::span(buffer_).subspan(end_);
  const size_t count = gzip_ ? decompress(space) : read_from_file(space);
  end_ += count;
  return count > 0;
}

std::optional<double> InputStream::fraction_read() const {
  struct stat status {};
  const off_t position = lseek(file_.get(), 0, SEEK_CUR);
  if (position <= 0 || fstat(file_.get(), &status) != 0 || status.st_size < position) return std::nullopt;
  return static_cast<double>(position) / static_cast<double>(status.st_size);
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
