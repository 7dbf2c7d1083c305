#include "schemes/keyed/rapid/key.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "crypto/openssl/random.hpp"

namespace v2xauth::keyed {

RapidPrivate new_rapid_key(size_t bits, std::optional<Schema> schema) {
  const auto key = crypto::rsa::PrivateKey::generate(bits);
  return {{crypto::random_array<KeyName>(), crypto::random_array<crypto::RapidSalt>(), key.modulus(),
           std::move(schema)},
          key};
}

RapidPublic RapidPublic::read(KeyTextReader& in, const KeyName& name) {
  RapidPublic key{.name = name};
  in.fill("salt", key.salt);
  append(key.modulus, in.bytes("modulus"));
  std::ignore = crypto::rsa::Modulus(key.modulus);
  if (!in.is_at("psids")) return key;
  std::vector<uint64_t> psids = in.numbers("psids", UINT32_MAX);
  std::vector<Schema::Component> components;
  while (in.is_at("component")) {
    const std::string_view line = in.text("component");
    const size_t space = std::min(line.find(' '), line.size());
    const std::vector<std::string_view> values = split(line.substr(space), ',');
    components.push_back({std::string(line.substr(0, space)), {values.begin(), values.end()}});
  }
  key.schema.emplace(std::move(psids), std::move(components));
  return key;
}

void RapidPublic::write(KeyTextWriter& out) const {
  out.bytes("salt", salt).bytes("modulus", modulus);
  if (!schema) return;
  out.text("psids", fmt::format("{}", fmt::join(schema->psids(), ",")));
  for (const Schema::Component& component : schema->components())
    out.text("component", fmt::format("{} {}", component.name, fmt::join(component.values, ",")));
}

RapidPrivate RapidPrivate::read(KeyTextReader& in, const KeyName& name) {
  RapidPrivate pair{RapidPublic::read(in, name), crypto::rsa::PrivateKey::from_der(in.bytes("private"))};
  if (pair.key.modulus() != pair.public_part.modulus)
    throw Error("its private key belongs to another modulus");
  return pair;
}

void RapidPrivate::write(KeyTextWriter& out) const {
  public_part.write(out);
  out.bytes("private", key.to_der());
}

}  // namespace v2xauth::keyed
