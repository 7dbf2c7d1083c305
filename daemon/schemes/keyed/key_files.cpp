#include "schemes/keyed/key_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "schemes/keyed/key_text.hpp"

namespace v2xauth::keyed {
namespace {

/// In the order of KeyFile.
constexpr auto kinds = std::to_array<std::string_view>(
    {"rapid-public", "rapid-private", "hashchain-member", "hashchain-authority", "dkema"});

RapidPublic read_rapid_public(KeyTextReader& in, const KeyName& name) {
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

RapidPrivate read_rapid_private(KeyTextReader& in, const KeyName& name) {
  RapidPrivate key{read_rapid_public(in, name), crypto::rsa::PrivateKey::from_der(in.bytes("private"))};
  if (key.key.modulus() != key.public_part.modulus) throw Error("its private key belongs to another modulus");
  return key;
}

GroupSecret read_group_secret(KeyTextReader& in, ByteView name) {
  GroupSecret key;
  key.terms.group = static_cast<uint32_t>(big_endian(name.first(4)));
  key.terms.generation = static_cast<uint32_t>(big_endian(name.last(4)));
  in.fill("secret", key.secret);
  key.terms.start = in.number("start", compact_time_limit);
  key.terms.period_ms = static_cast<uint32_t>(in.number("period-ms", UINT32_MAX));
  key.terms.periods = static_cast<uint32_t>(in.number("periods", UINT32_MAX));
  key.terms.indices = static_cast<uint16_t>(in.number("indices", UINT16_MAX));
  if (const char* problem = key.terms.problem()) throw Error(problem);
  key.depth = static_cast<uint32_t>(in.number("depth", GroupSecret::greatest_depth));
  return key;
}

GroupMember read_member(KeyTextReader& in, const KeyName& name) {
  GroupMember key{read_group_secret(in, name)};
  key.number = static_cast<uint32_t>(in.number("member", key.member_count() - 1));
  key.path.resize((key.depth + 1) * sizeof(Bytes32));
  in.fill("path", key.path);
  return key;
}

GroupAuthority read_authority(KeyTextReader& in, const KeyName& name) {
  GroupAuthority key{read_group_secret(in, name)};
  in.fill("master", key.master);
  if (in.is_at("revoked")) key.revoked = in.numbers("revoked", key.member_count() - 1);
  return key;
}

KeyFile read_fields(KeyTextReader& in) {
  const std::string_view kind = in.text("kind");
  KeyName name{};
  in.fill("name", name);
  if (kind == kinds[0]) return read_rapid_public(in, name);
  if (kind == kinds[1]) return read_rapid_private(in, name);
  if (kind == kinds[2]) return read_member(in, name);
  if (kind == kinds[3]) return read_authority(in, name);
  if (kind != kinds[4]) throw Error("it holds a kind of key that this release does not know");
  DkemaSecret key{.name = name};
  in.fill("secret", key.secret);
  return key;
}

void write_fields(KeyTextWriter& out, const RapidPublic& key) {
  out.bytes("salt", key.salt).bytes("modulus", key.modulus);
  if (!key.schema) return;
  out.text("psids", fmt::format("{}", fmt::join(key.schema->psids(), ",")));
  for (const Schema::Component& component : key.schema->components())
    out.text("component", fmt::format("{} {}", component.name, fmt::join(component.values, ",")));
}

void write_fields(KeyTextWriter& out, const RapidPrivate& key) {
  write_fields(out, key.public_part);
  out.bytes("private", key.key.to_der());
}

KeyTextWriter& write_group_secret(KeyTextWriter& out, const GroupSecret& key) {
  out.bytes("secret", key.secret).number("start", key.terms.start).number("period-ms", key.terms.period_ms);
  return out.number("periods", key.terms.periods)
      .number("indices", key.terms.indices)
      .number("depth", key.depth);
}

void write_fields(KeyTextWriter& out, const GroupMember& key) {
  write_group_secret(out, key).number("member", key.number).bytes("path", key.path);
}

void write_fields(KeyTextWriter& out, const GroupAuthority& key) {
  write_group_secret(out, key).bytes("master", key.master);
  if (!key.revoked.empty()) out.text("revoked", fmt::format("{}", fmt::join(key.revoked, ",")));
}

void write_fields(KeyTextWriter& out, const DkemaSecret& key) { out.bytes("secret", key.secret); }

struct NameOf {
  KeyName operator()(const RapidPublic& key) const { return key.name; }
  KeyName operator()(const RapidPrivate& key) const { return key.public_part.name; }
  KeyName operator()(const GroupSecret& key) const { return key.terms.name(); }
  KeyName operator()(const DkemaSecret& key) const { return key.name; }
};

}  // namespace

std::string_view kind_of(const KeyFile& key) { return kinds.at(key.index()); }

KeyName name_of(const KeyFile& key) { return std::visit(NameOf(), key); }

bool is_key_text(ByteView text) { return as_text(text).find(key_file_marker) != std::string_view::npos; }

KeyFile read_key_file(const std::filesystem::path& path) {
  return parse_key_file(path, read_secret_text(path, limits::key_file_bytes));
}

KeyFile parse_key_file(const std::filesystem::path& path, ByteView text) {
  KeyFile key;
  try {
    KeyTextReader in(as_text(text));
    key = read_fields(in);
    in.expect_end();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use the key file {}: {}", path.string(), error.what()));
  }
  if (!std::holds_alternative<RapidPublic>(key)) require_private(path);
  return key;
}

void create_key_file(const std::filesystem::path& path, const KeyFile& key) {
  KeyTextWriter out;
  out.text("kind", kind_of(key)).bytes("name", name_of(key));
  std::visit([&](const auto& of_its_kind) { write_fields(out, of_its_kind); }, key);
  create_file(path, out.finish(), std::holds_alternative<RapidPublic>(key) ? 0644 : 0600);
}

void refuse_kind(const std::filesystem::path& path, const KeyFile& key, std::string_view what_is_wanted) {
  throw Error(
      fmt::format("{} is the wrong kind of key ({}): {}", path.string(), kind_of(key), what_is_wanted));
}

}  // namespace v2xauth::keyed
