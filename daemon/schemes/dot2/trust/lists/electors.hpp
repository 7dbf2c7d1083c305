#pragma once

#include "schemes/dot2/trust/lists/intake.hpp"

/// The electors of IEEE 1609.2.1, a quorum of whom says which roots are trusted.
namespace v2xauth::dot2 {

bool is_elector(const wire::Certificate& certificate);

/// Adds the certificates that come with a list, signers included.
void add_carried(const ElectorsList& list, CarriedCertificates& carried);

/// An elector's good signature on a list, and that elector's certificate.
struct Vote {
  ByteView signature;
  ByteView certificate;
};

/// Checks that a quorum of the electorate has signed the list, and that it comes after their last one.
/// `carried` supplies the electors whom a signature names by digest. `counted` gets the votes that count.
std::optional<Refusal> check_electors_list(const ElectorsList& list, const Electorate& electorate,
                                           const CarriedCertificates& carried, OfflineChecker& checker,
                                           std::vector<Vote>* counted = nullptr);

/// Encodes the list with nothing unsigned in it but these votes.
Bytes with_only(const ElectorsList& list, const std::vector<Vote>& votes);

/// Follows each series of lists from the electors among the anchors so far. The roots that are approved
/// become anchors, and those that were dropped cease to be, even if they lie in the directory.
void follow_electors(Intake& intake);

}  // namespace v2xauth::dot2
