#include "tools/cli/trust/fetched_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "schemes/dot2/trust/lists/directory.hpp"

namespace v2xauth::cli {

FetchedFolder::FetchedFolder(const std::filesystem::path& trust_directory)
    : path_(trust_directory / trust::fetched_folder) {
  umask(022);  // The lists are public, and the daemon runs as another user.
  if ((mkdir(path_.c_str(), 0755) != 0 && errno != EEXIST) || access(path_.c_str(), W_OK) != 0)
    throw_errno("cannot write in " + path_.string());
  lock_ = FileDescriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) throw_errno("cannot open " + path_.string());
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0)
    throw Error("another update is running in " + path_.string());
  record = trust::UpdateRecord::read(trust_directory);
}

bool FetchedFolder::has(const std::string& name) const {
  std::error_code missing;
  return is_regular_file(path_ / name, missing);
}

void FetchedFolder::store(const std::string& name, ByteView content, const std::string& url) {
  // No signature covers some parts of a list, and they must not be able to stop the daemon's start.
  const std::string problem =
      trust::parse_trust_file(name, {content.begin(), content.end()}, dot2::read_trust_item).problem;
  if (!problem.empty()) throw Error(fmt::format("{}: {}", url, problem));
  // Authorities may take only half of the room, so that no authority can crowd out the list that revokes it.
  if (!has(name) && record.sources.size() >= limits::fetched_files / (name.starts_with("authority-") ? 2 : 1))
    throw Error(fmt::format("{}: {} has {} files already", url, path_.string(), record.sources.size()));
  if (!has(name) || file_size(path_ / name) != content.size() ||
      !same_bytes(read_file(path_ / name, content.size()), content))
    replace_file(path_ / name, content);
  record.sources[name] = url;
}

void FetchedFolder::remove(const std::string& name) {
  if (unlinkat(lock_.get(), name.c_str(), 0) != 0 && errno != ENOENT)
    throw_errno("cannot remove " + (path_ / name).string());
  record.sources.erase(name);
}

void FetchedFolder::save_record() const {
  replace_file(path_ / trust::update_record_name, as_bytes(record.text()));
}

}  // namespace v2xauth::cli
