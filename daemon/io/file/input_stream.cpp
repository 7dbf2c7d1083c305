#include "io/file/input_stream.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/file/archive_reader.hpp"
#include "io/file/gzip_reader.hpp"

namespace v2xauth::io {

InputStream::InputStream(const std::string& path, InputSettings settings)
    : name_(settings.name.empty() ? input_name(path) : settings.name),
      settings_(std::move(settings)),
      buffer_(65536) {
  file_ = open_input(path);
  while (unpackers_.size() < most_layers) {
    const ByteView view = peek(4);
    const bool is_gzip = as_text(view).starts_with(GzipReader::magic);
    if (!is_gzip && !ArchiveReader::recognises(view)) break;
    Bytes start(view.begin(), view.end());
    end_ = 0;
    Unpacker::Read source = std::bind_front(&InputStream::read_through, this, unpackers_.size());
    if (is_gzip) {
      unpackers_.push_back(std::make_unique<GzipReader>(name_, std::move(start), std::move(source)));
    } else {
      unpackers_.push_back(std::make_unique<ArchiveReader>(name_, std::move(start), std::move(source)));
    }
  }
}

InputStream::~InputStream() = default;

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
  packed_bytes_ += static_cast<uint64_t>(count);
  return static_cast<size_t>(count);
}

/// Every layer is held to the limit, since a bomb may unpack to a layer that holds nothing.
size_t InputStream::read_through(size_t layers, std::span<uint8_t> space) {
  if (layers == 0) return read_from_file(space);
  const size_t count = unpackers_[layers - 1]->read(space);
  // Signatures do not compress, and even one frame that is repeated has a new time in each record.
  constexpr uint64_t highest_ratio = 400;
  constexpr uint64_t harmless_bytes = 4 << 20;
  const uint64_t unpacked = unpacked_bytes_.at(layers - 1) += count;
  if (unpacked > harmless_bytes && unpacked > highest_ratio * packed_bytes_) {
    throw Error(
        fmt::format("{} unpacks to over {} times its size, as a decompression bomb does; if it is genuine, "
                    "unpack it first",
                    name_, highest_ratio));
  }
  return count;
}

bool InputStream::fill() {
  const size_t count = read_through(unpackers_.size(), std::span(buffer_).subspan(end_));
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
