#pragma once

#include <filesystem>

#include "schemes/keyed/methods.hpp"

/// The key files of docs/reference/envelope.md.
namespace v2xauth::keyed {

std::string_view kind_of(const KeyFile& key);
KeyName name_of(const KeyFile& key);
/// Whether the text has the marker of a key file, even a damaged one.
bool is_key_text(ByteView text);
/// Throws an Error that names the file if it is damaged, or holds a secret that other users can access.
KeyFile read_key_file(const std::filesystem::path& path);
/// Like read_key_file(), for text that read_secret_text() has already read.
KeyFile parse_key_file(const std::filesystem::path& path, ByteView text);
/// Never overwrites a file. A file with a secret is made readable by its owner only.
void create_key_file(const std::filesystem::path& path, const KeyFile& key);

/// Throws an Error that says which kind of key the file holds, and `what_is_wanted` instead.
[[noreturn]] void refuse_kind(const std::filesystem::path& path, const KeyFile& key,
                              std::string_view what_is_wanted);

// Both throw an Error that names the file if the key is of the wrong kind for that use.

std::unique_ptr<Key> verifying_key(const KeyFile& file, const KeySetting& setting);
std::unique_ptr<scheme::Signer> signer_of(const KeyFile& file, const scheme::SignerFiles& files,
                                          const SignerOptions& options);

}  // namespace v2xauth::keyed
