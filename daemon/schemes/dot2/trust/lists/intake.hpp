#pragma once

#include "schemes/dot2/trust/lists/survey.hpp"
#include "trust/load.hpp"

namespace v2xauth::dot2 {

/// What the steps of one load of the trust directory share.
struct Intake {
  trust::Load& load;
  CertificateStore& store;
  OfflineChecker checker{store};
  Survey survey;

  /// Puts a certificate in force. Returns null for a new anchor that must wait.
  CertificatePtr configure(const std::string& file, const wire::Certificate& certificate,
                           std::string listed_by = "", AnchorPeriod anchored = {}) {
    if (certificate.self_signed() && !load.admit_anchor(file, certificate.encoding)) return nullptr;
    load.findings.has_regions = load.findings.has_regions || certificate.region;
    survey.certificates.push_back({store.configure(certificate, anchored), file, std::move(listed_by)});
    return survey.certificates.back().certificate;
  }

  /// Calls `visit` with each file and each of its items of one type. That includes the items of its last good
  /// copy for as long as the file exists, since they may prove the list that has replaced them.
  template <class Item, class Visit>
  void for_each_edition(const Visit& visit) {
    for (trust::FoundFile& file : load.files) {
      for (const Item& item : trust::of_type<Item>(file.content.lists)) visit(file, item, false);
      size_t copies = 0;
      for (const Item& item : trust::of_type<Item>(file.copy.lists)) {
        if (file.exists && ++copies <= limits::replaced_lists_per_file) visit(file, item, true);
      }
    }
  }
};

}  // namespace v2xauth::dot2
