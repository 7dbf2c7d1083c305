#include "tools/cli/pki/key_commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "base/error.hpp"
#include "io/log.hpp"
#include "schemes/keyed/hashchain/key_tree.hpp"
#include "schemes/keyed/key_files.hpp"
#include "tools/cli/common/flag_values.hpp"
#include "tools/cli/common/new_files.hpp"
#include "tools/cli/common/output.hpp"

namespace v2xauth::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

int keep(NewFiles& files, const std::string& what) {
  print(fmt::format("Wrote {}: {}\n", files.keep(), what));
  return 0;
}

keyed::GroupAuthority read_authority(const std::string& name) {
  std::error_code reported_by_the_read;
  const std::string file =
      fs::exists(name, reported_by_the_read) || name.ends_with(".key") ? name : name + ".key";
  const keyed::KeyFile key = keyed::read_key_file(file);
  if (const auto* authority = std::get_if<keyed::GroupAuthority>(&key)) return *authority;
  refuse_kind(file, key, "--authority takes one from `v2xauth pki hashchain` or `rekey`");
}

std::string describe(const keyed::ChainParameters& terms) {
  return fmt::format("hash chain {}, from {} to {}", to_hex(terms.name()),
                     to_iso8601(keyed::from_compact_time(terms.start)),
                     to_iso8601(keyed::from_compact_time(terms.end())));
}

/// Receivers obey a key update, so an update with a mistyped date would stop the whole group.
void check_start(const keyed::ChainParameters& old, keyed::CompactTime start) {
  const keyed::CompactTime now = keyed::to_compact_time(wall_now());
  if (start + (old.end() - old.start) <= now) throw Error("--start: the new chain would have ended already");
  if (old.end() > now + 60'000 && start > old.end())
    throw Error("--start: that leaves a gap after " + describe(old));
  if (old.start > now && start > old.start)
    throw Error("give a --start no later than that of " + describe(old) + ", or wait until that has begun");
}

}  // namespace

int make_rapid_key(const RapidKeyOptions& options) {
  std::optional<keyed::Schema> schema;
  if (!options.schema.empty()) schema = read_schema_file(options.schema);
  NewFiles files(options.out, {".key", ".pub"});
  const keyed::RapidPrivate key = keyed::new_rapid_key(options.bits, schema);
  files.add_key(".key", key);
  files.add_key(".pub", key.public_part);
  return keep(files, fmt::format("{} Rapid key {}", schema ? "structured" : "free-form",
                                 to_hex(key.public_part.name)));
}

int make_group(const GroupOptions& options) {
  const double period_ms = std::round(options.period_minutes * 60'000);
  const double periods = std::ceil(options.days * 86'400'000 / period_ms);
  if (periods * options.indices > keyed::ChainParameters::most_indices) {
    throw Error(fmt::format(
        "{} periods of {} indices are more than a chain's {}; lower --days or raise --period-minutes",
        periods, options.indices, keyed::ChainParameters::most_indices));
  }
  const keyed::ChainParameters terms{
      .start = keyed::to_compact_time(time_flag("--start", options.start, wall_now() - 1min)),
      .period_ms = static_cast<uint32_t>(period_ms),
      .periods = static_cast<uint32_t>(periods),
      .indices = options.indices};
  NewFiles files(options.out, {".key"});
  const keyed::GroupAuthority authority = keyed::new_group(terms, std::bit_width(options.members - 1));
  files.add_key(".key", authority);
  return keep(files, "the authority of " + describe(authority.terms));
}

int make_member(const MemberOptions& options) {
  const keyed::GroupMember member = enrol(read_authority(options.authority), options.number);
  NewFiles files(options.out, {".key"});
  files.add_key(".key", member);
  if (member.terms.start > keyed::to_compact_time(wall_now()))
    io::log::warning("this member can neither send nor receive until its chain starts");
  return keep(files, fmt::format("member {} of {}", member.number, describe(member.terms)));
}

int make_next_chain(const RekeyOptions& options) {
  const keyed::GroupAuthority authority = read_authority(options.authority);
  const WallTime pending = keyed::from_compact_time(authority.terms.start);
  const WallTime soon = pending > wall_now() ? std::min(pending, wall_now() + 1min) : wall_now() + 1min;
  const keyed::CompactTime start = keyed::to_compact_time(time_flag("--start", options.start, soon));
  check_start(authority.terms, start);
  const keyed::CompactTime earlier_end = start + std::llround(1000 * options.overlap_seconds);
  const keyed::Rekeying next = rekey(authority, options.revoked, start, earlier_end);
  std::string updates;
  for (const keyed::KeyUpdate& update : next.updates) updates += to_hex(update.encoding()) + '\n';
  NewFiles files(options.out, {".key", ".updates"});
  files.add_key(".key", next.authority);
  files.add(".updates", as_bytes(updates));
  const std::vector<uint64_t>& revoked = next.authority.revoked;
  return keep(files,
              fmt::format("{}\nEarlier chains end at {}. Revoked: {}.\nUse this authority from now on.",
                          describe(next.authority.terms), to_iso8601(keyed::from_compact_time(earlier_end)),
                          revoked.empty() ? "none" : fmt::format("{}", fmt::join(revoked, ", "))));
}

int make_dkema_key(const DkemaKeyOptions& options) {
  NewFiles files(options.out, {".key"});
  const keyed::DkemaSecret key = keyed::new_dkema_key();
  files.add_key(".key", key);
  return keep(files, fmt::format("DKEMA key {}. DKEMA is experimental.", to_hex(key.name)));
}

}  // namespace v2xauth::cli
