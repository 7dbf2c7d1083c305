#include <cmath>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "io/file/pcap_handle.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/flag_values.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/traffic/list_writer.hpp"
#include "tools/traffic/send/send_link.hpp"
#include "tools/traffic/test_pki.hpp"

namespace v2xauth::cli {
namespace {

constexpr std::string_view configuration =
    R"(# Trusts the test PKI beside this file. Anyone who has authority.key can sign under it.
# While the first line stands, `v2xauth generate` replaces this file and that PKI without asking.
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

[[noreturn]] void refuse_to_claim(const std::filesystem::path& existing) {
  throw Error(
      fmt::format("{} exists, and no v2xauth.toml from generate is there to show that it is a test's; choose "
                  "another --out",
                  existing.string()));
}

/// Refuses a real site's directory, whose files would be overwritten, and which would trust the test PKI.
void claim_directory(const std::filesystem::path& directory) {
  const std::filesystem::path settings = directory / "v2xauth.toml";
  const std::string_view first_line = configuration.substr(0, configuration.find('\n'));
  std::error_code error;
  if (exists(settings, error) &&
      decode_text(read_file(settings, limits::config_file_bytes)).starts_with(first_line))
    return;
  if (exists(directory / "trust", error) && !is_empty(directory / "trust", error))
    refuse_to_claim(directory / "trust");
  for (const char* name : {"v2xauth.toml", "authority.key", "traffic.pcap", "forged.txt", "test-keys"}) {
    if (exists(directory / name, error)) refuse_to_claim(directory / name);
  }
  if (!create_directories(directory, error) && error)
    throw Error("cannot create " + directory.string() + ": " + error.message());
  write_file(settings, as_bytes(configuration));
}

/// Removes any list from an earlier run first, because the root that signed it is gone.
void write_revocations(const GenerateOptions& options, const traffic::TestPki& pki, WallTime start) {
  using namespace std::chrono_literals;
  const std::filesystem::path file = std::filesystem::path(options.directory) / "trust/revoked.crl";
  std::filesystem::remove(file);
  if (options.revoked + options.made_up_revocations == 0) return;
  dot2::wire::RevocationList list{.kind = dot2::wire::RevocationList::Kind::linkage,
                                  .issued = link::to_its_time(start),
                                  .next_update = link::to_its_time(start + 30 * 24h),
                                  .series = traffic::pseudonym_series,
                                  .period = traffic::period_at(link::to_its_time(start - 1h)),
                                  .devices = traffic::filler_entries(options.made_up_revocations)};
  for (size_t vehicle = 0; vehicle < std::min(options.revoked, options.road.vehicles); ++vehicle) {
    list.devices.push_back(traffic::linkage_entry(traffic::device_name(vehicle), list.period));
  }
  write_file(file, traffic::sign_revocation_list(list, pki.root));
}

}  // namespace

int generate(const GenerateOptions& options) {
  const std::filesystem::path directory = options.directory;
  const bool is_ieee = options.road.scheme == "ieee";
  if (!is_ieee && options.revoked + options.made_up_revocations > 0) {
    throw Error("vehicles are revoked by linkage value, which only those of --scheme ieee have");
  }
  const bool is_keyed = traffic::is_keyed_scheme(options.road.scheme);
  if (!options.schema.empty() && options.road.scheme != "rapid")
    throw Error("only --scheme rapid has a --schema");
  traffic::check_carrier(options.road.scheme, options.road.carrier);
  std::optional<keyed::Schema> schema;
  if (!options.schema.empty()) schema = read_schema_file(options.schema);
  const WallTime start = time_flag("--start", options.start);
  const traffic::TestPki pki =
      traffic::TestPki::create(start, options.curve.value_or(Curve::nist_p256),
                               is_ieee                         ? traffic::PkiProfile::us
                               : options.road.scheme == "etsi" ? traffic::PkiProfile::europe
                                                               : traffic::PkiProfile::mixed);
  claim_directory(directory);
  pki.save(directory);
  std::string settings(configuration);
  if (is_ieee) settings += fmt::format("\n[site]\ncountry = {}\n", traffic::united_states);
  if (is_keyed) settings += traffic::create_test_keys(directory, options.road.scheme, start, schema);
  if (options.road.scheme == "send") traffic::create_router_pki(directory, start);
  write_file(directory / "v2xauth.toml", as_bytes(settings));
  write_revocations(options, pki, start);

  const double rate = traffic::messages_per_vehicle_second * static_cast<double>(options.road.vehicles);
  traffic::Road road = traffic::Road::from_directory(options.road, directory, start, false);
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
  print(fmt::format("Wrote {} frames from {} {}, {} of them forged, to {}\n", options.road.count,
                    options.road.vehicles, options.road.scheme == "send" ? "hosts and a router" : "vehicles",
                    forgeries, printable((directory / "traffic.pcap").string())));
  return 0;
}

}  // namespace v2xauth::cli
