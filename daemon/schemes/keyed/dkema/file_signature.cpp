#include "schemes/keyed/dkema/file_signature.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace v2xauth::keyed {

namespace {

namespace dkema = crypto::dkema;

/// The header is padded to one whole block, so that the file's blocks stay aligned.
Bytes header_of(const FileSignature& signature) {
  Bytes header =
      compact_message(CompactType::file_signature, signature.name, signature.psid, signature.time, {})
          .bytes();
  header.resize(dkema::block_bytes);
  return header;
}

Bytes encoding_of(const FileSignature& signature) {
  return link::Writer().raw(header_of(signature)).raw(signature.nonce).raw(signature.tag).bytes();
}

/// Fills the buffer, unless the file ends.
ByteView read_part(const FileDescriptor& input, Bytes& buffer, const std::filesystem::path& file) {
  size_t size = 0;
  while (size < buffer.size()) {
    const ssize_t count = read(input.get(), &buffer[size], buffer.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_errno("cannot read " + file.string());
    if (count > 0) size += static_cast<size_t>(count);
  }
  return ByteView(buffer).first(size);
}

}  // namespace

std::string FileSignature::to_text() const { return to_hex(encoding_of(*this)) + '\n'; }

FileSignature FileSignature::read(const std::filesystem::path& file) {
  constexpr size_t most_bytes = 4096;
  const Bytes bytes = from_hex(trimmed(decode_text(read_file(file, most_bytes)))).value_or(Bytes());
  Reader in(bytes);
  FileSignature signature;
  const auto take = [&](auto& field) { std::ranges::copy(in.take(field.size()), field.begin()); };
  in.u16();
  take(signature.name);
  signature.psid = in.u32();
  in.u16();
  signature.time = big_endian(in.take(compact_time_bytes));
  in.take(dkema::block_bytes - compact_envelope_bytes - compact_time_bytes);
  take(signature.nonce);
  take(signature.tag);
  if (signature.time >= compact_time_limit || encoding_of(signature) != bytes)
    throw Error(file.string() +
                " is not a signature in version 1 from `v2xauth sign --detached`, or is damaged");
  return signature;
}

Secret32 FileSignature::tag_for(const std::filesystem::path& file, const dkema::Key& key,
                                dkema::Absorber& absorber) const {
  constexpr size_t part_bytes = size_t{4} << 20;
  const FileDescriptor input = open_input(file);
  const Secret<dkema::Tables> tables = tables_for(key, nonce);
  Secret<dkema::Sum> sum;
  absorb(tables, 0, header_of(*this), sum);
  uint64_t length = dkema::block_bytes;
  Bytes buffer(part_bytes);
  for (size_t size = part_bytes; size == part_bytes; length += size) {
    const ByteView part = read_part(input, buffer, file);
    absorber.add(tables, length, part, sum);
    size = part.size();
  }
  return key.sha256.tag(dkema::final_message(nonce, length, sum));
}

}  // namespace v2xauth::keyed
