#include "schemes/send/cga_parameters.hpp"

#include "link/writer.hpp"

namespace v2xauth::send {

CgaParameters read_cga_parameters(Reader& in) {
  in.entering("CGA parameters");
  CgaParameters parameters{.encoding = in.rest()};
  if (in.rest().size() > most_cga_parameter_bytes) in.malformed("they are longer than a CGA option can be");
  parameters.modifier = in.take(16);
  parameters.prefix = in.take(8);
  parameters.collisions = in.u8();
  parameters.key_and_extensions = in.rest();
  parameters.key = read_key_info(in);
  in.skip(in.rest().size());
  return parameters;
}

Bytes write_cga_parameters(ByteView modifier, ByteView prefix, uint8_t collisions,
                           ByteView key_and_extensions) {
  return link::Writer().raw(modifier).raw(prefix).u8(collisions).raw(key_and_extensions).bytes();
}

}  // namespace v2xauth::send
