#include "link/frame_writer.hpp"

#include "base/error.hpp"
#include "link/ethernet.hpp"
#include "link/writer.hpp"

namespace v2xauth::link {
namespace {

Writer ethernet_header(const LinkAddress& source, uint16_t ethertype) {
  return Writer().number(UINT64_MAX, 6).raw(source).u16(ethertype);
}

/// Writes a p-encoded PSID. Leading ones count the extra bytes, and each length's range follows the last's.
void write_psid(Writer& out, uint64_t psid) {
  for (size_t size = 1; size <= 4; ++size) {
    const uint64_t count = uint64_t{1} << 7 * size;
    if (psid < count) {
      out.number(~(2 * count - 1) | psid, size);
      return;
    }
    psid -= count;
  }
  throw Error("the PSID is too large for WSMP");
}

}  // namespace

Bytes geonetworking_frame(const LinkAddress& source, ByteView secured) {
  constexpr unsigned version_1_secured = 0x12;
  constexpr unsigned one_second = 0x05;
  constexpr unsigned one_hop = 1;
  Writer out = ethernet_header(source, ethertype_geonetworking);
  return out.u8(version_1_secured).u8(0).u8(one_second).u8(one_hop).raw(secured).bytes();
}

Bytes wsmp_frame(const LinkAddress& source, uint64_t psid, ByteView secured) {
  constexpr unsigned version_3 = 0x03;
  constexpr unsigned addressed_by_psid = 0;
  Writer out = ethernet_header(source, ethertype_wsmp);
  write_psid(out.u8(version_3).u8(addressed_by_psid), psid);
  if (secured.size() < 0x80) {
    out.u8(secured.size());
  } else {
    out.u16(0x8000 | secured.size());
  }
  return out.raw(secured).bytes();
}

}  // namespace v2xauth::link
