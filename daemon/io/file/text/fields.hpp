#pragma once

#include <map>
#include "base/time.hpp"
#include "link/framing.hpp"

/// Finds packets and times in lines that hold other things too: CSV, JSON and consoles' logs.
namespace v2xauth::io {

/// Takes out what a terminal or an editor adds, and writes \\x as 0x. Returns the line itself if it has none
/// of that.
std::string_view without_decoration(std::string_view line, std::string& room);
/// Reads hex, also as C or Python would have it in a literal.
std::optional<Bytes> hex_in(std::string_view text);
std::optional<Bytes> base64_in(std::string_view text);
/// Returns the date and time, or the time since 1970, with which a line starts.
std::optional<WallTime> leading_time(std::string_view line);

class FieldReader {
 public:
  struct Finding {
    /// One is absent if the place of the packets holds something else.
    std::vector<std::optional<Bytes>> packets;
    std::optional<WallTime> time;
  };

  /// `field` is a name, or a column's number from 1. If it is empty, the first line with a packet decides.
  FieldReader(std::string field, link::PacketLength packet_length)
      : is_field_given_(!field.empty()), field_(std::move(field)), packet_length_(std::move(packet_length)) {}

  /// Throws Error if two fields could be meant.
  Finding read(std::string_view line);

  /// Whether the line is a row under a heading of several columns.
  bool fits_header(std::string_view line) const {
    return !header_.empty() && fields_in_csv(line).size() == header_.size();
  }
  bool has_seen_json() const { return has_seen_json_; }
  /// The names in the latest line that had any, for a message.
  const std::string& known_fields() const { return known_fields_; }

 private:
  struct Field {
    std::string name;
    std::string value;
    /// From 1, and 0 in JSON.
    size_t column;
  };

  std::vector<Field> fields_in_json(std::string_view line);
  std::vector<Field> fields_in_csv(std::string_view line) const;
  bool is_chosen(const Field& field) const;
  std::optional<Bytes> packet_in(std::string_view text) const;
  void choose_field(const std::vector<Field>& fields);
  Finding read_log_line(std::string_view line);

  bool is_field_given_;
  std::string field_;
  link::PacketLength packet_length_;
  bool has_found_packet_ = false;
  bool has_seen_json_ = false;
  std::string known_fields_;
  /// The latest line of CSV before the first packet.
  std::vector<Field> header_;
  /// What each field has held before the first packet, in case it turns out to be the packets' field.
  std::multimap<std::string, std::optional<Bytes>> earlier_values_;
  /// The words before the latest packet in a log.
  std::string tag_;
};

}  // namespace v2xauth::io
