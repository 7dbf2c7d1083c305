#include "tools/cli/files/message_reader.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace v2xauth::cli {
namespace {

/// Hex with a prefix and separators takes six characters for a byte.
constexpr size_t longest_input = 8 * limits::signed_payload_bytes;

class Input {
 public:
  Input(const std::string& file, const MessageReader& reader)
      : name_(input_name(file)), file_(open_input(file)), reader_(reader) {}

  void read_whole() {
    Bytes payload;
    for (ByteView piece; payload.size() <= longest_input && !(piece = next_piece()).empty();)
      append(payload, piece);
    with_place(name_, [&] {
      require_short(payload.size());
      reader_.on_message(payload);
    });
  }

  void read_lines(bool is_hex) {
    LineReader lines([this] { return next_piece(); }, longest_input);
    while (const std::optional<std::string_view> line = lines.next())
      with_place(fmt::format("{}, line {}", name_, lines.line_number()), [&] { take_line(*line, is_hex); });
  }

 private:
  ByteView next_piece() {
    reader_.on_pause();
    const ssize_t count = ::read(file_.get(), buffer_.data(), buffer_.size());
    if (count < 0) throw_errno("cannot read " + name_);
    return ByteView(buffer_).first(static_cast<size_t>(count));
  }

  void take_line(std::string_view line, bool is_hex) const {
    require_short(line.size());
    if ((is_hex ? without_comment(line) : trimmed(line)).empty()) return;
    const std::optional<Bytes> payload =
        is_hex ? from_hex(unquoted(without_comment(line))) : Bytes(line.begin(), line.end());
    if (!payload) throw Error("it is not whole bytes of hex");
    reader_.on_message(*payload);
  }

  static void require_short(size_t bytes) {
    if (bytes <= longest_input) return;
    throw Error(fmt::format("a packet holds at most {} bytes; a DKEMA key signs a whole file with --detached",
                            limits::signed_payload_bytes));
  }

  template <class Work>
  static void with_place(const std::string& place, const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      throw Error(place + ": " + error.what());
    }
  }

  std::string name_;
  FileDescriptor file_;
  const MessageReader& reader_;
  Bytes buffer_ = Bytes(size_t{1} << 16);
};

}  // namespace

void MessageReader::read(const std::string& file, MessageForm form) const {
  Input input(file, *this);
  form == MessageForm::whole ? input.read_whole() : input.read_lines(form == MessageForm::hex);
}

}  // namespace v2xauth::cli
