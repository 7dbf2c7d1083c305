#include <fstream>
#include <map>

#include "crypto/hash/hash.hpp"
#include "tests/support/corpus.hpp"
#include "tests/support/crafted_signatures.hpp"

namespace v2xauth::test {
namespace {

/// Sections are headed [CURVE,HASH].
void read_vectors(const char* name, std::vector<gpu::KnownAnswer>& cases) {
  std::ifstream file(corpus_file(name));
  std::map<std::string, std::string> fields;
  std::string section;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('[')) section = line;
    const size_t equals = line.find(" = ");
    if (equals == std::string::npos || line.starts_with('#')) continue;
    fields[line.substr(0, equals)] = line.substr(equals + 3);
    if (!line.starts_with("Result")) continue;

    const Curve curve = *std::find_if(all_curves.begin(), all_curves.end(), [&](Curve candidate) {
      return section.substr(1).starts_with(name_of(candidate));
    });
    const auto number = [&](ByteView bytes) { return crypto::to_curve_number(curve, bytes); };
    const auto field = [&](const char* key) { return from_hex(fields.at(key)).value(); };
    const Bytes message = field("Msg");
    cases.push_back(
        {section + line,
         {{number(field("Qx")), number(field("Qy")), curve},
          section.ends_with("256]") ? number(crypto::sha256(message)) : number(crypto::sha384(message)),
          number(field("R")),
          number(field("S"))},
         crypto::verdict_of(fields["Result"].starts_with('P'))});
  }
}

}  // namespace

std::vector<gpu::KnownAnswer> published_signatures() {
  std::vector<gpu::KnownAnswer> cases;
  read_vectors("vectors/ecdsa-sigver.rsp", cases);
  read_vectors("vectors/brainpool-ecdsa.rsp", cases);
  return cases;
}

}  // namespace v2xauth::test
