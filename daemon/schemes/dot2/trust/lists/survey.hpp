#pragma once

#include <map>
#include <set>

#include "schemes/dot2/trust/lists/offline_checker.hpp"

namespace v2xauth::dot2 {

/// A trust list manager, from the directory or by succession.
struct Manager {
  CertificatePtr certificate;
  /// Every manager whose lists or links lead to this one, directly or not.
  std::set<HashedId8> predecessors;
  /// Where it publishes, as a verified list says.
  std::string url;
  const SignedList* list = nullptr;
  /// A successor has a list, so this manager's own now serves only as proof of the succession.
  bool is_superseded = false;

  const HashedId8& id() const { return certificate->id(); }
  bool is_in_line_with(const Manager& other) const {
    return id() == other.id() || predecessors.contains(other.id()) || other.predecessors.contains(id());
  }
};

/// Who may sign an electors' list, and how many of them must.
struct Electorate {
  /// Each is the hash of a certificate.
  std::vector<Bytes> electors;
  size_t quorum = 0;
  /// Null for the electors in the directory.
  const ElectorsList* previous = nullptr;
};

/// The lists of one series that lead from the directory's electors to the latest, in order.
struct ElectorsSeries {
  std::vector<const ElectorsList*> lists;
  Electorate next;
};

/// Finds self-signed certificates by their hashes. Being here makes none of them trusted.
class CarriedCertificates {
 public:
  void add(const wire::Certificate& certificate);
  /// Takes SHA-256 or SHA-384, in 32 or 48 bytes. Lists do not all use the hash that the standard asks for.
  const wire::Certificate* find(ByteView hash) const;

 private:
  std::map<Bytes, wire::Certificate> by_hash_;
};

/// The SHA-384 of the data, and its SHA-256 with leading zeros, so that both have 48 bytes.
std::array<Bytes, 2> wide_hashes(ByteView data);

/// What a load of the trust directory has put in force, and why. The pointers lead into the load's files.
struct Survey {
  struct Entry {
    CertificatePtr certificate;
    std::string file;
    /// The id of a list's signer, or the series of an electors' list. Empty for a certificate in a file.
    std::string listed_by;
  };
  struct List {
    CertificatePtr signer;
    const SignedList* list;
  };

  std::vector<Entry> certificates;
  std::vector<List> lists;
  /// In order of succession.
  std::vector<Manager> managers;
  /// The electors in the directory.
  Electorate first_electorate;
  std::map<Bytes, ElectorsSeries> series;
  CarriedCertificates carried;
  /// The URLs of each root's distribution centres.
  std::map<HashedId8, std::vector<std::string>> centres;
  /// The files that hold a link or an electors' list which is in force.
  std::set<std::string> files_of_proofs;

  const Manager* find_manager(ByteView id) const;
  /// Whether the anchor is a manager with a successor, or an elector that no latest list approves. Its end
  /// then needs nobody's attention.
  bool is_retired(const Certificate& anchor) const;
};

}  // namespace v2xauth::dot2
