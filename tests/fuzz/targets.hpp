#pragma once

#include <filesystem>

#include "base/bytes.hpp"

/// What the fuzzer can be pointed at. Each takes any bytes, and aborts where a promise is broken.
namespace v2xauth::fuzz {

void link_layers(ByteView input);
void payloads(ByteView input);
void wsmp(ByteView input);
void geonetworking(ByteView input);
void coer(ByteView input);
void lists(ByteView input);
void send(ByteView input);
void envelope(ByteView input);

void hex(ByteView input);
void captures(ByteView input);

void requests(ByteView input);
/// What the daemon signs, it verifies, with the payload that was asked for.
void signing_requests(ByteView input);
void control_requests(ByteView input);

/// The daemon starts with any files in its state directory, even if their checksums are right.
void state(ByteView input);
void library(ByteView input);

/// Only what the site's own senders have signed may be verified.
void whole_pipeline(ByteView input);
/// Every signature counts as good, which reaches what only the holder of a key can.
void insider(ByteView input);

[[noreturn]] void fail(const char* promise);
inline void require(bool holds, const char* promise) {
  if (!holds) fail(promise);
}

inline void require_inside(ByteView whole, std::initializer_list<ByteView> parts) {
  for (const ByteView part : parts) {
    require(part.empty() ||
                (part.data() >= whole.data() && part.data() + part.size() <= whole.data() + whole.size()),
            "a view lies inside its input");
  }
}

/// Takes the first byte off the input.
inline uint8_t take_choice(ByteView& input) {
  if (input.empty()) return 0;
  const uint8_t choice = input[0];
  input = input.subspan(1);
  return choice;
}

/// In $V2XAUTH_FUZZ_SITE, a copy of site/ to which seeds.py has added.
std::filesystem::path site_file(const char* name);

std::string free_udp_address();

/// Cuts at a word, since an insertion would upset a length.
std::vector<Bytes> parts_of(ByteView input);

}  // namespace v2xauth::fuzz
