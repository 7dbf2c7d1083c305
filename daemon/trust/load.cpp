#include "trust/load.hpp"

#include <fmt/format.h>

#include "crypto/hash/hash.hpp"

namespace v2xauth::trust {

bool Load::admit_anchor(const std::string& file, ByteView encoding) {
  const Bytes32 hash = crypto::sha256(encoding);
  if (only_anchors != nullptr && !only_anchors->contains(hash)) {
    warn(file, "its new anchor waits until every list can be read");
    return false;
  }
  findings.anchors.insert(hash);
  return true;
}

void Load::note_due(const std::string& file, std::string_view kind, WallTime due) {
  findings.expiries.insert({due, kind, std::filesystem::path(file).filename()});
  if (due >= settings.now) return;
  warn(file,
       fmt::format("this list is overdue since {}; it still applies, but fetch a new one", to_iso8601(due)));
}

void Load::warn(const std::string& file, std::string_view problem) {
  findings.warnings.push_back(fmt::format("{}: {}", file, problem));
}

void Load::conclude(const FoundFile& file) {
  Bytes& copy = kept[file.absolute_path];
  // Keep the copy even if newer lists replace all of it, as proof that the damaged file hides nothing.
  if (copy.empty() && file.is_damaged() && file.copy.bytes) copy = *file.copy.bytes;
  if (!copy.empty()) findings.copies[file.absolute_path] = std::make_shared<Bytes>(std::move(copy));

  const TrustFile& content = file.content;
  if (file.lacks_a_list()) {
    findings.problems.push_back(
        fmt::format("{} should hold a list, but {}; mend or remove it", file.path, content.problem));
  } else if (file.is_damaged()) {
    warn(file.path,
         content.problem +
             (file.copy.bytes ? "; its last good copy stands in until it is mended or removed" : ""));
  } else if (!content.remark.empty() && !content.has_lists() && !content.has_certificates()) {
    warn(file.path, content.remark);
  }
}

}  // namespace v2xauth::trust
