#pragma once

#include <bitset>

#include "schemes/dot2/message.hpp"
#include "schemes/dot2/trust/certificate_store.hpp"

namespace v2xauth::dot2 {

/// What is known of a packet in flight.
struct Notes final : scheme::PacketNotes {
  /// What admitting the packet has found.
  struct Admission {
    /// Keeps alive the signer's chain and the bytes that the record points to.
    CertificatePtr signer;
    /// Set if the chain reaches a trust anchor, or if the operator has opted in to `unknown_issuer`.
    Chain chain;
    /// Marks, by distance from the signer, the certificates that this packet's supporting jobs check.
    std::bitset<limits::chain_length> links_in_jobs;
    /// Look-ups in the store, apart from that of the signer.
    uint64_t store_uses = 0;
    HashedId8 missing_issuer{};
    /// A CRL, which is applied if its signature and chain turn out to be valid.
    std::unique_ptr<HeardList> list;
    bool list_found_no_room = false;
    bool has_unread_list = false;
    bool has_new_authority = false;
  };

  void release() override { admission = {}; }

  Admission admission;
  /// The certificates of a peer-to-peer response.
  wire::Certificates offered;
  SignerName signer_name;
  wire::SignedData data;
  /// Absent if the packet is refused already, or is not signed. `data` and `signer_name` then mean nothing.
  std::optional<Dot2Message> message;
};

/// Parses a packet into its notes and record, and gives it its share. This needs no certificate.
void read_packet(scheme::Packet& packet, const scheme::Policy& policy);

}  // namespace v2xauth::dot2
