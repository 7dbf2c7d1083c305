#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// The subcommands of `v2xauth pki` that make the keys of docs/reference/schemes.md. None replaces a file.
namespace v2xauth::cli {

struct RapidKeyOptions {
  std::string out;
  size_t bits = 2048;
  std::string schema;
};
int make_rapid_key(const RapidKeyOptions& options);

struct GroupOptions {
  std::string out;
  std::optional<std::string> start;
  double period_minutes = 60;
  double days = 90;
  uint16_t indices = 4;
  uint32_t members = 65536;
};
int make_group(const GroupOptions& options);

struct MemberOptions {
  std::string out;
  std::string authority;
  uint64_t number = 0;
};
int make_member(const MemberOptions& options);

struct RekeyOptions {
  std::string out;
  std::string authority;
  std::vector<uint64_t> revoked;
  std::optional<std::string> start;
  double overlap_seconds = 60;
};
int make_next_chain(const RekeyOptions& options);

struct DkemaKeyOptions {
  std::string out;
};
int make_dkema_key(const DkemaKeyOptions& options);

}  // namespace v2xauth::cli
