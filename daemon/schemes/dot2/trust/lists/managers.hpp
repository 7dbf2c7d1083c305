#pragma once

#include "schemes/dot2/trust/lists/intake.hpp"

/// The trust list managers (TLMs) of ETSI TS 102 941, and how one hands over to the next (clause 6.4).
namespace v2xauth::dot2 {

bool is_manager(const Certificate& certificate);

/// Returns the level that a certificate's name ends in, such as "L2", or nothing.
std::string_view level_of(const Certificate& certificate);

/// Checks that a manager which is an anchor has signed the link, and may name a successor.
std::optional<Refusal> check_link(const ManagerLink& link, OfflineChecker& checker, CertificatePtr& signer);

/// Finds the managers among the anchors so far, makes anchors of their successors, and lists all of them in
/// the survey.
void follow_managers(Intake& intake);

}  // namespace v2xauth::dot2
