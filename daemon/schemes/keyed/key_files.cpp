#include "schemes/keyed/key_files.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "schemes/keyed/key_text.hpp"

namespace v2xauth::keyed {
namespace {

/// Tries the alternatives of KeyFile from `Index` on.
template <size_t Index = 0>
KeyFile read_fields(KeyTextReader& in, std::string_view kind, const KeyName& name) {
  if constexpr (Index < std::variant_size_v<KeyFile>) {
    using Type = std::variant_alternative_t<Index, KeyFile>;
    return kind == Type::kind ? Type::read(in, name) : read_fields<Index + 1>(in, kind, name);
  } else {
    throw Error("it holds a kind of key that this release does not know");
  }
}

bool is_public(const KeyFile& file) {
  return std::visit(
      []<class Type>(const Type&) {
        return requires { Type::is_public; };
      },
      file);
}

bool has_updates(const KeyFile& file) {
  return std::visit(
      []<class Type>(const Type&) {
        return requires { Type::has_updates; };
      },
      file);
}

}  // namespace

std::string_view kind_of(const KeyFile& key) {
  return std::visit([](const auto& typed) { return typed.kind; }, key);
}

KeyName name_of(const KeyFile& key) {
  return std::visit([](const auto& typed) { return typed.key_name(); }, key);
}

bool is_key_text(ByteView text) {
  return as_text(text).find(trust::key_file_marker) != std::string_view::npos;
}

KeyFile read_key_file(const std::filesystem::path& path) {
  return parse_key_file(path, read_secret_text(path, limits::key_file_bytes));
}

KeyFile parse_key_file(const std::filesystem::path& path, ByteView text) {
  KeyFile key;
  try {
    KeyTextReader in(as_text(text));
    const std::string_view kind = in.text("kind");
    KeyName name{};
    in.fill("name", name);
    key = read_fields(in, kind, name);
    in.expect_end();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use the key file {}: {}", path.string(), error.what()));
  }
  if (!is_public(key)) require_private(path);
  return key;
}

void create_key_file(const std::filesystem::path& path, const KeyFile& key) {
  KeyTextWriter out;
  out.text("kind", kind_of(key)).bytes("name", name_of(key));
  std::visit([&](const auto& of_its_kind) { of_its_kind.write(out); }, key);
  create_file(path, out.finish(), is_public(key) ? 0644 : 0600);
}

void refuse_kind(const std::filesystem::path& path, const KeyFile& key, std::string_view what_is_wanted) {
  throw Error(
      fmt::format("{} is the wrong kind of key ({}): {}", path.string(), kind_of(key), what_is_wanted));
}

std::unique_ptr<Key> verifying_key(const KeyFile& file, const KeySetting& setting) {
  return std::visit(
      [&]<class Type>(const Type& typed) -> std::unique_ptr<Key> {
        if constexpr (requires { Type::for_verifying; }) {
          refuse_kind(setting.file, file, Type::for_verifying);
        } else {
          if (!has_updates(file) && (setting.update_psid || !setting.update_file.empty()))
            refuse_kind(setting.file, file, "only a member of a group has updates");
          return typed.verifying_key(setting);
        }
      },
      file);
}

std::unique_ptr<scheme::Signer> signer_of(const KeyFile& file, const scheme::SignerFiles& files,
                                          const SignerOptions& options) {
  if (!files.certificate.empty())
    refuse_kind(files.key, file, "only an IEEE 1609.2 key goes with a certificate");
  if (!has_updates(file) && !files.updates.empty())
    refuse_kind(files.key, file, "only a member of a group has updates");
  return std::visit(
      [&]<class Type>(const Type& typed) -> std::unique_ptr<scheme::Signer> {
        if constexpr (requires { Type::for_signing; }) {
          refuse_kind(files.key, file, Type::for_signing);
        } else {
          return typed.signer(files, options);
        }
      },
      file);
}

}  // namespace v2xauth::keyed
