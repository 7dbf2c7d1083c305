#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/pcap_handle.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/traffic/test_pki.hpp"

namespace v2xauth::cli {
namespace {

constexpr std::string_view configuration =
    R"(# Trusts the test PKI beside this file. Anyone who has authority.key can sign under it.
#
#   v2xauth verify traffic.pcap --config v2xauth.toml
#
# The capture is a recording, so a daemon that is to take it needs --clock message.
version = 1

[trust]
directory = "trust"
)";

class CaptureWriter {
 public:
  explicit CaptureWriter(std::string path) : path_(std::move(path)) {
    if (!format_) throw std::bad_alloc();
    dumper_.reset(pcap_dump_open(format_.get(), path_.c_str()));
    if (!dumper_) throw Error(fmt::format("cannot create {}", pcap_geterr(format_.get())));
  }

  void write(WallTime time, ByteView frame) {
    const int64_t microseconds = time.time_since_epoch().count();
    const auto length = static_cast<bpf_u_int32>(frame.size());
    const pcap_pkthdr header{{microseconds / 1'000'000, microseconds % 1'000'000}, length, length};
    pcap_dump(reinterpret_cast<u_char*>(dumper_.get()), &header, frame.data());
    if (ferror(pcap_dump_file(dumper_.get())) != 0) throw_errno("cannot write " + path_);
  }

  void finish() {
    if (pcap_dump_flush(dumper_.get()) != 0) throw_errno("cannot write " + path_);
  }

 private:
  std::string path_;
  io::PcapHandle format_{pcap_open_dead(DLT_EN10MB, UINT16_MAX)};
  Handle<pcap_dumper_t, pcap_dump_close> dumper_;
};

WallTime start_time(const GenerateOptions& options) {
  if (!options.start) return wall_now();
  const std::optional<WallTime> start = from_iso8601(*options.start);
  if (start && *start >= from_iso8601("2005-01-01") && *start < from_iso8601("2100-01-01")) return *start;
  throw Error(
      fmt::format("--start: \"{}\" is not an ISO 8601 time in the years 2005 to 2099", *options.start));
}

}  // namespace

int generate(const GenerateOptions& options) {
  const std::filesystem::path directory = options.directory;
  const WallTime start = start_time(options);
  const traffic::TestPki pki = traffic::TestPki::create(start);
  pki.save(directory);
  write_file(directory / "v2xauth.toml", as_bytes(configuration));

  const double rate = traffic::messages_per_vehicle_second * static_cast<double>(options.road.vehicles);
  traffic::Road road(options.road, pki.authority, start);
  CaptureWriter capture(directory / "traffic.pcap");
  std::string forged_frames;
  uint64_t forgeries = 0;
  for (uint64_t sent = 0; road.has_next(); ++sent) {
    const WallTime time = start + Microseconds(std::llround(static_cast<double>(sent) * 1e6 / rate));
    const traffic::RoadFrame frame = road.next(time);
    capture.write(time, frame.ethernet);
    if (!frame.forged) continue;
    forged_frames += fmt::format("{}\n", sent + 1);
    ++forgeries;
  }
  capture.finish();
  write_file(directory / "forged.txt", as_bytes(forged_frames));
  print(fmt::format("Wrote {} frames from {} vehicles, {} of them forged, to {}\n", options.road.count,
                    options.road.vehicles, forgeries, printable((directory / "traffic.pcap").string())));
  return 0;
}

}  // namespace v2xauth::cli
