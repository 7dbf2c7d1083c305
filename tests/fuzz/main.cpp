// $V2XAUTH_FUZZ names the target. Without libFuzzer, this runs it once on each file that it is given.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "base/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace v2xauth::fuzz {
namespace {

using Target = void (*)(ByteView);

Target chosen_target() {
  const std::map<std::string_view, Target> targets = {{"link_layers", link_layers},
                                                      {"wsmp", wsmp},
                                                      {"payloads", payloads},
                                                      {"geonetworking", geonetworking},
                                                      {"coer", coer},
                                                      {"lists", lists},
                                                      {"send", send},
                                                      {"envelope", envelope},
                                                      {"hex", hex},
                                                      {"captures", captures},
                                                      {"requests", requests},
                                                      {"signing", signing_requests},
                                                      {"control", control_requests},
                                                      {"state", state},
                                                      {"library", library},
                                                      {"pipeline", whole_pipeline},
                                                      {"insider", insider}};
  const char* const name = std::getenv("V2XAUTH_FUZZ");
  require(name != nullptr && targets.contains(name), "V2XAUTH_FUZZ names a target");
  return targets.at(name);
}

}  // namespace

void fail(const char* promise) {
  std::fprintf(stderr, "It does not hold that %s.\n", promise);
  std::abort();
}

std::filesystem::path site_file(const char* name) {
  const char* const directory = std::getenv("V2XAUTH_FUZZ_SITE");
  require(directory != nullptr, "V2XAUTH_FUZZ_SITE is set");
  return std::filesystem::path(directory) / name;
}

std::vector<Bytes> parts_of(ByteView input) {
  constexpr std::string_view separator = "NEXT";
  std::vector<Bytes> parts;
  while (true) {
    const size_t end = std::min(as_text(input).find(separator), input.size());
    parts.emplace_back(input.begin(), input.begin() + static_cast<ptrdiff_t>(end));
    if (end == input.size()) return parts;
    input = input.subspan(end + separator.size());
  }
}

}  // namespace v2xauth::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target = v2xauth::fuzz::chosen_target();
  target({data, size});
  return 0;
}

#ifdef V2XAUTH_LIBFUZZER
// libFuzzer can limit only the time on the wall. So a limit on CPU time is turned into its signal to finish.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  return 0;
}
#else
int main(int argc, char** argv) {
  for (const char* const file : std::span(argv + 1, argv + argc)) {
    std::printf("%s\n", file);
    std::fflush(stdout);
    const v2xauth::Bytes input = v2xauth::read_file(file, size_t{1} << 24);
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
  return 0;
}
#endif
