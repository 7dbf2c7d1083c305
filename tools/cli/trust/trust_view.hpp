#pragma once

#include "schemes/dot2/trust/lists/directory.hpp"
#include "schemes/dot2/trust/lists/electors.hpp"

namespace v2xauth::cli {

/// The IEEE 1609.2 part of a trust directory, loaded by the daemon's own code. Unlike the daemon, it goes on
/// past a damaged list, so that the list can be shown and replaced.
struct TrustView : Pinned {
  /// An empty path stands for a directory without files.
  explicit TrustView(const std::filesystem::path& directory);

  bool is_revoked(const dot2::CertificatePtr& certificate);
  /// The anchors that are neither managers nor electors.
  std::vector<const dot2::Survey::Entry*> roots() const;
  /// Returns null if the series has no list in force.
  const dot2::ElectorsSeries* find_series(ByteView id) const;
  /// Checks a list that is new, or is the latest of its series.
  std::optional<Refusal> check_electors_list(const dot2::ElectorsList& list,
                                             std::vector<dot2::Vote>* counted = nullptr);

  std::vector<trust::FoundFile> files;
  trust::Findings findings;
  dot2::CertificateStore store;
  dot2::OfflineChecker checker{store};
  dot2::Survey survey;
};

/// A certificate's id, and its name if it has one.
std::string title_of(const dot2::Certificate& certificate);
/// Such as "revocation list of series 3".
std::string title_of(const dot2::SignedList& list);

/// Whether two lists are editions of the same one. The signer of an IEEE revocation list can change between
/// them.
bool are_editions(const dot2::Survey::List& a, const dot2::Survey::List& b);

}  // namespace v2xauth::cli
