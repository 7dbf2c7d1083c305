#include "tools/cli/common/new_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "crypto/openssl/key_pair.hpp"
#include "io/file/frame_file.hpp"

namespace v2xauth::cli {
namespace {

bool holds_key(const std::string& path) {
  try {
    if (io::is_capture(path)) return false;
    const SecretBytes text = read_secret_text(path, limits::key_file_bytes);
    // The search for the PEM label also finds an encrypted key.
    if (keyed::is_key_text(text) || as_text(text).find("PRIVATE KEY-----") != std::string_view::npos)
      return true;
    crypto::KeyPair::read_file(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void refuse_to_replace_key(std::string_view flag, const std::string& path) {
  std::error_code missing;
  if (std::filesystem::is_regular_file(path, missing) && holds_key(path))
    throw Error(fmt::format("{}: {} is a key file, and keys are never overwritten", flag, path));
}

NewFiles::NewFiles(const std::string& name, std::initializer_list<const char*> endings) : stem_(name) {
  for (const std::string_view ending : {".key", ".pub", ".oer"}) {
    if (name.ends_with(ending)) stem_.resize(name.size() - ending.size());
  }
  const std::filesystem::path path = stem_;
  if (path.filename().empty()) throw Error("--out: give a NAME for the files, as in keys/rsu");
  std::error_code reported_by_the_write;
  for (const char* ending : endings) {
    if (exists(std::filesystem::symlink_status(stem_ + ending, reported_by_the_write)))
      throw Error(stem_ + ending + " exists, and keys are never overwritten; choose another --out");
  }
  create_directories(path.parent_path(), reported_by_the_write);
}

NewFiles::~NewFiles() {
  std::error_code ignored;
  for (const std::string& file : made_) std::filesystem::remove(file, ignored);
}

void NewFiles::add_key(const char* ending, const keyed::KeyFile& key) {
  create_key_file(stem_ + ending, key);
  made_.push_back(stem_ + ending);
}

void NewFiles::add(const char* ending, ByteView content, mode_t permissions) {
  create_file(stem_ + ending, content, permissions);
  made_.push_back(stem_ + ending);
}

std::string NewFiles::keep() {
  return printable(fmt::to_string(fmt::join(std::exchange(made_, {}), " and ")));
}

}  // namespace v2xauth::cli
