#include <unistd.h>

#include <fstream>

#include "app/reload/reloader.hpp"
#include "app/state/trace_format.hpp"
#include "crypto/hash/hash.hpp"
#include "tests/fuzz/targets.hpp"

namespace v2xauth::fuzz {
namespace {

namespace format = app::trace_format;

/// Gives the words their right checksum, which a fuzzer would never find.
Bytes as_trace_file(ByteView content) {
  std::vector<uint64_t> words(std::max<size_t>(format::first_slot, content.size() / 16 * 2 + 2));
  std::ranges::copy(content, reinterpret_cast<uint8_t*>(words.data()));
  words[format::magic] = format::magic_value;
  words[format::sum_before] = format::checksum_of(words);
  const auto* const start = reinterpret_cast<const uint8_t*>(words.data());
  return {start, start + words.size() * sizeof(uint64_t)};
}

/// The first byte of `part` chooses the file, and the rest is its content.
void write_state_file(const std::filesystem::path& directory, ByteView part) {
  constexpr std::array names = {"duplicates",  "copy-1",   "list-1",
                                "authority-1", "router-1", "journal.sqlite"};
  const std::string_view name = names[take_choice(part) % names.size()];
  Bytes content;
  if (name == "copy-1") {
    append(content, as_bytes(site_file("trust/gone.crl").string()));
    content.push_back(0);
  }
  append(content, name == "duplicates" ? ByteView(as_trace_file(part)) : part);
  if (name.ends_with("-1")) append(content, crypto::sha256(content));
  std::ofstream(directory / name, std::ios::binary) << as_text(content);
}

}  // namespace

void state(ByteView input) {
  const std::filesystem::path directory = site_file("state-") += std::to_string(getpid());
  create_directory(directory);
  for (const Bytes& part : parts_of(input)) write_state_file(directory, part);
  io::log::set_level(io::log::Level::error);
  {
    static io::EventLoop loop;
    app::Engine engine(app::read_setup({.file = site_file("small.toml"),
                                        .inputs = {{"udp", {free_udp_address()}}},
                                        .state_directory = directory}),
                       loop);
    require(engine.trust().anchor_count() > 0, "the daemon starts with any state");
    engine.state().review();
  }
  remove_all(directory);
}

}  // namespace v2xauth::fuzz
