#include "schemes/keyed/hashchain/key_update.hpp"

#include <algorithm>

namespace v2xauth::keyed {

KeyName ChainParameters::name() const {
  KeyName name;
  std::ranges::copy(link::Writer().u32(group).u32(generation).bytes(), name.begin());
  return name;
}

const char* ChainParameters::problem() const {
  if (period_ms == 0 || period_ms > longest_period) return "a period must last from 1 ms to 24 days";
  if (periods == 0 || indices == 0 || uint64_t{periods} * indices > most_indices)
    return "a chain must have from 1 to 65536 indices in all its periods together";
  if (start >= compact_time_limit || end() > compact_time_limit) return "the chain's time is out of range";
  return nullptr;
}

Bytes KeyUpdate::header() const {
  link::Writer out;
  out.u16(compact_start(CompactType::key_update)).raw(terms.name());
  out.number(terms.start, compact_time_bytes).number(earlier_end, compact_time_bytes);
  return out.u32(terms.period_ms).u32(terms.periods).u16(terms.indices).bytes();
}

Bytes KeyUpdate::encoding() const {
  link::Writer out;
  out.raw(header()).u8(entries.size());
  for (const WrappedSecret& entry : entries) out.u32(entry.node).raw(entry.bytes);
  return out.bytes();
}

KeyUpdate read_key_update(Reader& in) {
  in.entering("key update");
  if (in.u16() != compact_start(CompactType::key_update)) in.unsupported("it is not one of version 1");
  KeyUpdate update;
  update.terms.group = in.u32();
  update.terms.generation = in.u32();
  update.terms.start = big_endian(in.take(compact_time_bytes));
  update.earlier_end = big_endian(in.take(compact_time_bytes));
  update.terms.period_ms = in.u32();
  update.terms.periods = in.u32();
  update.terms.indices = in.u16();
  if (const char* problem = update.terms.problem()) in.malformed(problem);
  if (update.earlier_end >= compact_time_limit) in.malformed("a time is out of range");
  update.entries.resize(in.u8());
  if (update.entries.size() > KeyUpdate::most_entries) in.malformed("it has more than 24 entries");
  for (WrappedSecret& entry : update.entries) {
    entry.node = in.u32();
    std::ranges::copy(in.take(entry.bytes.size()), entry.bytes.begin());
  }
  if (!in.rest().empty()) in.malformed("bytes follow its end");
  return update;
}

}  // namespace v2xauth::keyed
