#include "schemes/dot2/wire/revocation_list.hpp"

#include "base/limits.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/wire/trust_list.hpp"

namespace v2xauth::dot2::wire {
namespace {

using ListKind = RevocationList::Kind;

/// Reads the preamble of a SEQUENCE that has only an extension bit, and refuses extensions.
void open_unextended(Reader& in) {
  if (coer::Presence(in, 1).next())
    in.unsupported("it has an extension, such as single-seed linkage, that is not handled");
}

void read_etsi_list(Reader& in, RevocationList& list) {
  if (read_etsi_content_type(in) != EtsiContent::revocation_list) in.malformed("it is some other message");
  open_unextended(in);
  if (coer::read_signed(in) != 1) in.unsupported("only version 1 is handled");
  list.issued = link::read_time32(in);
  list.next_update = link::read_time32(in);
  coer::read_sequence(in, [&] { list.ids.push_back(in.take(hashed_id8_bytes)); });
}

void read_hashes(Reader& in, RevocationList& list, bool entries_are_extensible) {
  open_unextended(in);
  in.skip(4);  // crlSerial.
  coer::read_sequence(in, [&] {
    if (entries_are_extensible) open_unextended(in);
    list.ids.push_back(in.take(hashed_id10_bytes));
    in.skip(4);  // When the certificate expires.
  });
}

LinkageSeed read_seed(Reader& in, uint16_t authority) {
  LinkageSeed seed{.authority = authority};
  const ByteView value = in.take(seed.value.size());
  std::copy(value.begin(), value.end(), seed.value.begin());
  return seed;
}

/// Devices are grouped by jmax, then by linkage authorities, and then by iMax.
void read_devices(Reader& in, std::vector<LinkageEntry>& devices) {
  const auto for_each_part = [&](const auto& read) {
    coer::read_sequence(in, [&] {
      open_unextended(in);
      read();
    });
  };
  size_t values = 0;
  for_each_part([&] {
    const uint8_t last_index = in.u8();
    for_each_part([&] {
      const std::array authorities = {in.u16(), in.u16()};
      for_each_part([&] {
        const uint16_t last_period = in.u16();
        for_each_part([&] {
          devices.push_back(
              {{read_seed(in, authorities[0]), read_seed(in, authorities[1])}, last_period, last_index});
          values += last_index + 1U;
        });
      });
    });
  });
  if (values > limits::linkage_values) in.unsupported("it revokes more than 50 million certificates a week");
}

void read_linkage(Reader& in, RevocationList& list, bool names_algorithms) {
  coer::Presence present(in, names_algorithms ? 4 : 3);
  const bool extended = present.next();
  list.period = in.u16();
  in.skip(1);  // indexWithinI. The algorithms, if they are named, take no bytes.
  if (present.next()) read_devices(in, list.devices);
  if (present.next()) {
    coer::read_sequence(in, [&] {
      open_unextended(in);
      const uint16_t last_period = in.u16();
      list.groups.push_back({{read_seed(in, in.u16()), read_seed(in, in.u16())}, last_period});
    });
  }
  const auto refuse_single_seeds = [&](Reader groups) {
    if (coer::read_unsigned(groups) != 0 || !groups.ok())
      in.unsupported("single-seed linkage is not handled");
  };
  if (present.next()) refuse_single_seeds(Reader(in.take(2)));
  if (!extended) return;
  // iPeriodInfo comes next after groupsSingleSeed, and revokes nothing.
  const size_t period_info = names_algorithms ? 0 : 1;
  coer::read_extensions(in, [&](size_t extension, ByteView content) {
    if (extension < period_info) refuse_single_seeds(Reader(content));
    if (extension > period_info) in.unsupported("it has an extension that is not handled");
  });
}

void read_ieee_list(Reader& in, RevocationList& list, bool entries_are_extensible) {
  if (in.u8() != 1) in.unsupported("only version 1 is handled");
  list.series = in.u16();
  list.craca = in.take(hashed_id8_bytes);
  list.issued = link::read_time32(in);
  list.next_update = link::read_time32(in);
  coer::Presence priority(in, 2);
  const bool priority_is_extended = priority.next();
  if (priority.next()) in.skip(1);
  if (priority_is_extended) coer::skip_extensions(in);

  // The alternatives are pairs of a full list and a delta.
  const unsigned choice = coer::read_choice(in);
  list.is_full = choice % 2 == 0;
  list.kind = choice < 2 ? ListKind::hashes : ListKind::linkage;
  switch (choice / 2) {
    case 0: read_hashes(in, list, entries_are_extensible); break;
    case 1: read_linkage(in, list, false); break;
    case 2: coer::read_open_type(in, [&] { read_linkage(in, list, true); }); break;
    default: in.unsupported("unknown kind of entries");
  }
}

}  // namespace

bool carries_revocation_lists(uint64_t psid) {
  return psid == link::psid::ieee_crl || psid == link::psid::etsi_crl ||
         psid == link::psid::certificate_management;
}

std::optional<Refusal> read_revocation_list(uint64_t psid, ByteView payload, RevocationList& list) {
  const auto read = [&](bool entries_are_extensible) {
    list = {};
    Reader in(payload, "revocation list");
    in.within(payload.size(), [&] {
      psid == link::psid::etsi_crl ? read_etsi_list(in, list)
                                   : read_ieee_list(in, list, entries_are_extensible);
    });
    return in.refusal();
  };
  // A hash entry gained a byte in the 2022 edition, and only the list's length tells the editions apart.
  const std::optional<Refusal> refusal = read(true);
  return refusal && list.kind == ListKind::hashes && !read(false) ? std::nullopt : refusal;
}

std::optional<RevocationPermission> read_revocation_permission(ByteView ssp) {
  Reader in(ssp);
  coer::Presence(in, 1).next();  // The extension bit. Extensions come after the fields read here.
  const uint8_t version = in.u8();
  const uint8_t craca = in.u8();
  RevocationPermission permission{.issuer_is_craca = craca == 1};
  coer::read_sequence(in, [&] { permission.series.push_back(in.u16()); });
  if (!in.ok() || version != 1 || craca > 1) return std::nullopt;
  return permission;
}

}  // namespace v2xauth::dot2::wire
