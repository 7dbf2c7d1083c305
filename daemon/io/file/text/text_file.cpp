#include <fmt/format.h>

#include <deque>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "io/file/frame_file.hpp"
#include "io/file/text/dump.hpp"
#include "io/file/text/fields.hpp"
#include "link/recogniser.hpp"

namespace v2xauth::io {
namespace {

/// Packets in text, in whatever form each line turns out to have. It reads no further ahead than it must, so
/// that a pipe's frames are judged as they come.
class TextFile final : public FrameFile {
 public:
  TextFile(std::unique_ptr<InputStream> stream, link::PacketLength packet_length)
      : FrameFile(std::move(stream)), packet_length_(std::move(packet_length)) {
    while (form_ == Form::unknown && read_line()) {
    }
    // Hex that is of no known form is still hex, and each line's record says what it starts with.
    if (form_ == Form::unknown && (other_lines_ > 0 || !input().settings().field.empty()))
      throw Error(name() + what_else_it_is());
    has_times_ = !ready_.empty() && ready_.back().time;
  }

  bool has_times() const override { return has_times_; }

  std::optional<link::Frame> next() override {
    while (ready_.empty() && read_line()) {
    }
    if (ready_.empty()) return std::nullopt;
    current_ = std::move(ready_.front());
    ready_.pop_front();
    if (has_times_ && current_.time) latest_time_ = current_.time;
    return link::Frame{.framing = link::Framing::automatic,
                       .bytes = current_.bytes,
                       .damage = current_.damage,
                       .received = latest_time_};
  }

 private:
  enum class Form : uint8_t {
    /// No packet has been found yet.
    unknown,
    /// Each line is hex or base64 and nothing else. Any other line is a damaged frame, so later ones keep
    /// their numbers.
    plain,
    /// The packets stand among other text.
    mixed,
  };
  struct Found {
    Bytes bytes;
    std::string damage;
    std::optional<WallTime> time;
    bool is_other_text = false;
  };

  /// Returns false at the end.
  bool read_line() {
    std::optional<std::string_view> line = has_ended_ ? std::nullopt : lines_.next();
    if (line) line = without_decoration(*line, plain_line_);
    // Some logs number their lines as #1.
    if (line && line->size() > 1 && line->front() == '#' &&
        std::isdigit(static_cast<unsigned char>((*line)[1])) != 0)
      line->remove_prefix(1);
    if (line && dump_ && dump_->add(*line)) return true;
    finish_dump();
    has_ended_ = !line;
    if (!line) {
      finish_wrapped();
      return false;
    }

    const std::string_view text = without_comment_around_base64(*line);
    const bool is_too_long = line->size() > limits::hex_line_bytes && text.size() == trimmed(*line).size();
    if (is_too_long) {
      finish_wrapped();
      add_damaged("too long");
    } else if (!text.empty() && (dump_ = Dump::start(*line))) {
      finish_wrapped();
      if (const std::optional<WallTime> time = leading_time(*line)) time_ = time;
    } else if (!input().settings().field.empty() ||
               !(take_plain(text, Form::plain) || take_after_tag(text))) {
      finish_wrapped();
      if (!without_comment(*line).empty()) take_mixed(*line);
    }
    if (form_ == Form::unknown && ready_.size() > most_held) settle_on_hex();
    return true;
  }

  bool is_frame(ByteView bytes) const { return link::looks_like_frame(bytes, packet_length_); }

  /// Takes a line such as "I (52) radio: 03 81 00 40", in a log that prints a few bytes at a time.
  bool take_after_tag(std::string_view text) {
    const size_t colon = text.rfind(": ");
    const std::optional<Bytes> bytes =
        colon == std::string_view::npos ? std::nullopt : from_hex(text.substr(colon + 1));
    const bool goes_on = !wrapped_.empty() && wrapped_form_ == Form::mixed;
    if (!bytes || bytes->size() > widest_wrapped_line || !(goes_on || is_usual_width(bytes->size())))
      return false;
    if (!goes_on) finish_wrapped();
    if (const std::optional<WallTime> time = leading_time(text); time && !goes_on) time_ = time;
    return take_plain(text.substr(colon + 1), Form::mixed);
  }

  /// The bytes in a line of xxd -p, of base64, and of most loops that print hex.
  static bool is_usual_width(size_t bytes) {
    return bytes == 16 || bytes == 30 || bytes == 32 || bytes == 48 || bytes == 57;
  }

  /// Takes text that is nothing but hex or base64.
  bool take_plain(std::string_view text, Form form) {
    if (text.empty() || fields_.fits_header(text)) return false;
    // Base64 has slashes too, so only a line that is hex up to them can have a comment without a space before
    // it.
    const bool may_have_comment = without_comment(text).size() >= 2 * narrowest_wrapped_line;
    std::optional<Bytes> bytes = is_base64_ && !wrapped_.empty()
                                     ? std::nullopt
                                     : hex_in(may_have_comment ? without_comment(text) : text);
    // A number or a time before the packet is hex too.
    if (bytes && wrapped_.empty() && has_a_column_before(text, *bytes)) return false;
    const bool is_base64 = !bytes;
    if (is_base64) bytes = base64_in(text);
    if (!bytes || bytes->empty()) return false;
    if (is_base64 != is_base64_ || form != wrapped_form_ || !continues_wrapped(*bytes)) {
      // The first line of a wrapped frame may end before anything shows what it is.
      const bool has_usual_width = text.size() >= 60 && text.size() <= 80 && text.size() % 4 == 0;
      if (is_base64 && !is_frame(*bytes) && !has_usual_width &&
          !(is_base64_ && bytes->size() >= narrowest_wrapped_line))
        return false;
      finish_wrapped();
      line_bytes_ = bytes->size();
    }

    is_base64_ = is_base64;
    wrapped_form_ = form;
    const bool is_first = wrapped_.empty();
    append(wrapped_, *bytes);
    // A file that has had a whole packet on one line does not wrap at that width or less.
    if (is_first && is_complete(wrapped_)) longest_whole_line_ = std::max(longest_whole_line_, line_bytes_);
    const bool may_wrap = line_bytes_ > longest_whole_line_ && line_bytes_ >= narrowest_wrapped_line &&
                          line_bytes_ <= widest_wrapped_line;
    if (bytes->size() < line_bytes_ || !may_wrap) finish_wrapped();
    while (wrapped_.size() > 2 * limits::frame_bytes) {
      const size_t size = first_frame_in(wrapped_, packet_length_).size();
      add(ByteView(wrapped_).first(size), Form::plain);
      wrapped_.erase(wrapped_.begin(), wrapped_.begin() + static_cast<ptrdiff_t>(size));
    }
    return true;
  }

  bool has_a_column_before(std::string_view text, ByteView bytes) const {
    const auto is_frame_from = [&](size_t gap) {
      return gap != std::string_view::npos && is_complete(from_hex(text.substr(gap)).value_or(Bytes()));
    };
    constexpr std::string_view gaps = " \t,:";
    const size_t first = text.find_first_of(gaps);
    const size_t last = text.find_last_of(gaps);
    // A short number and the packet together can look like a bare message, but hex with one gap is two
    // columns.
    return (is_frame_from(last) || is_frame_from(first)) && (first == last || !is_complete(bytes));
  }

  bool is_complete(ByteView bytes) const {
    link::Envelope envelope;
    link::unwrap(link::Framing::automatic, bytes, packet_length_, envelope);
    return envelope.is_recognised && link::end_of_packet(bytes, envelope, packet_length_) > 0;
  }

  /// A log that cuts off each frame has lines of one length too, but they all start alike.
  bool continues_wrapped(ByteView line) const {
    if (wrapped_.empty() || line.size() > line_bytes_ || packet_length_(line) == line.size()) return false;
    const bool starts_alike = line.size() >= 2 && same_bytes(line.first(2), ByteView(wrapped_).first(2));
    return !(starts_alike && is_frame(line)) &&
           (link::find_signed_data(wrapped_) || !is_frame(line) || !is_frame(wrapped_));
  }

  /// Lines stay apart unless they make a whole frame, or have a width at which tools wrap.
  void finish_wrapped() {
    const Bytes bytes = std::exchange(wrapped_, {});
    if (wrapped_form_ == Form::mixed)
      return is_frame(bytes) ? add(bytes, Form::mixed) : void(other_lines_ += bytes.empty() ? 0 : 1);
    const bool is_one = is_complete(bytes) || (is_usual_width(line_bytes_) && is_frame(bytes));
    for (ByteView rest = bytes; !rest.empty();) {
      const size_t size = is_one ? rest.size() : std::min(line_bytes_, rest.size());
      add(rest.first(size), Form::plain);
      rest = rest.subspan(size);
    }
  }

  void finish_dump() {
    if (!dump_) return;
    if (dump_->has_gap()) {
      ready_.push_back(
          {{},
           fmt::format("the offsets of the dump before line {} leave a gap", lines_.line_number()),
           time_});
    } else if (!std::exchange(is_dump_of_a_part_, false)) {
      add(dump_->bytes(), Form::mixed);
    }
    dump_.reset();
  }

  void take_mixed(std::string_view line) {
    FieldReader::Finding finding;
    try {
      finding = fields_.read(line);
    } catch (const Error& error) {
      throw Error(fmt::format("{}, line {}: {}", name(), lines_.line_number(), error.what()));
    }
    if (!finding.packets.empty()) {
      time_ = finding.time;
      for (const std::optional<Bytes>& packet : finding.packets) {
        if (packet) settle(Form::mixed);

        packet ? add(*packet, Form::mixed) : add_damaged("not whole bytes of hex or base64");
      }
      return;
    }

    // tcpdump gives the time before a dump, and Wireshark a title before the dump of each part that it has
    // decoded.
    if (const std::optional<WallTime> time = leading_time(line)) time_ = time;
    line = trimmed(line);
    const bool is_title = line.ends_with(" bytes):");
    has_had_frame_title_ = has_had_frame_title_ || (is_title && line.starts_with("Frame ("));
    is_dump_of_a_part_ = is_title && has_had_frame_title_ && !line.starts_with("Frame (");
    const bool is_heading = other_lines_++ == 0 && ready_.empty() && form_ == Form::unknown;
    if (first_other_line_.empty()) first_other_line_ = line.substr(0, longest_quotation);
    if (is_heading && line.size() < longest_quotation &&
        line.find_first_of("0123456789") == std::string_view::npos)
      return;
    // A label, or the lines around an array in C, cannot be what is left of a packet.
    if (form_ == Form::mixed || line.ends_with(':') || line.ends_with('{') || line.ends_with(';')) return;
    add_damaged("not whole bytes of hex");
    ready_.back().is_other_text = true;
  }

  /// The lines before the first packet are frames only if the file has nothing but packets.
  void settle(Form form) {
    if (form_ == Form::unknown && form == Form::mixed)
      std::erase_if(ready_, [](const Found& found) { return found.is_other_text; });
    if (form_ == Form::unknown) form_ = form;
  }

  /// What is held for want of a packet is bounded.
  void settle_on_hex() {
    std::erase_if(ready_, [](const Found& found) { return found.is_other_text; });
    if (ready_.size() > most_held / 2) settle(Form::plain);
  }

  void add(ByteView bytes, Form form) {
    if (form_ == Form::unknown && (form == Form::mixed || is_frame(bytes))) settle(form);
    do {
      const ByteView frame = first_frame_in(bytes, packet_length_);
      ready_.push_back({{frame.begin(), frame.end()}, {}, time_});
      bytes = bytes.subspan(frame.size());
    } while (!bytes.empty());
  }

  void add_damaged(std::string_view how) {
    ready_.push_back({{}, fmt::format("line {} is {}", lines_.line_number(), how), time_});
  }

  std::string what_else_it_is() const {
    const std::string& field = input().settings().field;
    if (!field.empty())
      return fmt::format(" has no field \"{}\" with packets{}{}", field,
                         fields_.known_fields().empty() ? "" : "; its fields are ", fields_.known_fields());
    if (first_other_line_.starts_with("-----BEGIN"))
      return " is PEM, which holds certificates or keys and no frames; try `v2xauth inspect`";
    if (fields_.has_seen_json() || first_other_line_ == "{" || first_other_line_ == "[")
      return " is JSON in which no field holds a packet in hex or base64; a decoded message cannot be "
             "verified";
    if (first_other_line_.starts_with('<'))
      return " is XML or a web page, and holds no packet in hex or base64";
    if (first_other_line_.starts_with("Frame ") || first_other_line_.starts_with("No."))
      return " is Wireshark's dissection without the packets' bytes; give the capture itself";
    return fmt::format(
        " is text in which no line holds a packet in whole bytes of hex or in base64; it starts with \"{}\"",
        first_other_line_);
  }

  static constexpr size_t most_held = 1000;
  static constexpr size_t longest_quotation = 40;
  /// In bytes. xxd -p has 30, and base64 has 48 or 57.
  static constexpr size_t narrowest_wrapped_line = 8;
  static constexpr size_t widest_wrapped_line = 100;

  link::PacketLength packet_length_;
  LineReader lines_{[this] { return input().read(); }, limits::hex_line_bytes};
  FieldReader fields_{input().settings().field, packet_length_};
  std::string plain_line_;
  bool has_ended_ = false;
  Form form_ = Form::unknown;
  bool has_times_ = false;
  uint64_t other_lines_ = 0;
  std::string first_other_line_;

  std::optional<Dump> dump_;
  bool has_had_frame_title_ = false;
  bool is_dump_of_a_part_ = false;
  /// The start of a packet that may go on in the next line, and the bytes in each of its lines.
  Bytes wrapped_;
  Form wrapped_form_ = Form::plain;
  size_t line_bytes_ = 0;
  size_t longest_whole_line_ = 0;
  bool is_base64_ = false;
  std::optional<WallTime> time_;

  std::deque<Found> ready_;
  Found current_;
  std::optional<WallTime> latest_time_;
};

}  // namespace

std::unique_ptr<FrameFile> open_text_file(std::unique_ptr<InputStream> input,
                                          const link::PacketLength& packet_length) {
  return std::make_unique<TextFile>(std::move(input), packet_length);
}

}  // namespace v2xauth::io
