#include "trust/trust_scan.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <regex>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "crypto/hash/hash.hpp"
#include "trust/fetched.hpp"

namespace v2xauth::trust {
namespace {

namespace fs = std::filesystem;

/// Adds the files below `directory`. An unreadable entry, such as a dangling link, is listed as a file, so
/// that reading it fails with its name. Returns false if `directory` itself is unreadable.
bool list_files(const fs::path& directory, std::set<fs::path>& visited, std::set<fs::path>& files,
                std::error_code& error) {
  // Symbolic links can form a cycle.
  if (!visited.insert(fs::canonical(directory, error)).second && !error) return true;
  for (fs::directory_iterator entry(directory, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    std::error_code of_entry;
    const fs::file_status status = entry->status(of_entry);
    if (is_directory(status) ? !list_files(entry->path(), visited, files, of_entry)
                             : is_regular_file(status) || !exists(status))
      files.insert(entry->path());
  }
  return !error;
}

std::set<fs::path> list_files(const fs::path& directory) {
  std::set<fs::path> visited;
  std::set<fs::path> files;
  std::error_code error;
  if (list_files(directory, visited, files, error)) return files;
  throw Error(fmt::format("cannot read the trust directory {}: {}", directory.string(), error.message()));
}

bool name_matches(const fs::path& path, const char* pattern) {
  return std::regex_search(path.filename().string(), std::regex(pattern, std::regex::icase));
}

/// Whether the name is that of an editor's backup or an unfinished download.
bool is_named_as_a_leftover(const fs::path& path) {
  return name_matches(path,
                      R"(^[.#]|~$|\.(bak|crdownload|download|new|old|orig|part|partial|swp|temp|tmp)$)");
}

bool is_named_as_a_list(const fs::path& path) {
  return name_matches(
      path,
      R"((^|[^a-z])(crls?|e?ctl|revoked|revocations?)([^a-z.][^.]*)?(\.(b64|bin|c?oer|dat|der|hex|list|pem))?$)");
}

/// A file that is too large to read still shows by its start whether it is a list.
bool starts_like_a_list(const fs::path& path, ItemReader read_item) {
  Bytes start(4096);
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  start.resize(static_cast<size_t>(std::max<ssize_t>(read(file.get(), start.data(), start.size()), 0)));
  const TrustFile content = parse_trust_file(path, std::move(start), read_item);
  return content.has_lists() || content.may_hide_list;
}

TrustFile read_or_explain(const fs::path& path, ItemReader read_item) {
  try {
    return parse_trust_file(path, read_file(path, limits::trust_file_bytes), read_item);
  } catch (const Error& error) {
    return {.bytes = std::make_shared<Bytes>(),
            .problem = error.what(),
            .may_hide_list = starts_like_a_list(path, read_item)};
  }
}

/// Whether the bytes are a truncated copy of a list that another file holds in full, so nothing is lost.
bool is_part_of_a_whole_list(ByteView bytes, const std::vector<FoundFile>& files) {
  // This many bytes include the times of any list but one in DER, and so identify its edition.
  constexpr size_t telling_bytes = 32;
  const auto has_it = [&](const TrustFile& file) {
    return std::ranges::any_of(file.lists, [&](const Item& list) {
      return list.encoding.size() > bytes.size() && as_text(list.encoding).starts_with(as_text(bytes));
    });
  };
  return bytes.size() >= telling_bytes && !starts_like_der(bytes) &&
         std::ranges::any_of(files, [&](const FoundFile& file) { return has_it(file.content); });
}

/// Decides for each damaged file whether it may be a list, by its name and by the other files.
void find_hidden_lists(std::vector<FoundFile>& files) {
  for (FoundFile& file : files) {
    TrustFile& content = file.content;
    if (!file.is_damaged() || !content.bytes) continue;
    const bool holds_nothing = !content.has_lists() && !content.has_certificates();
    if (holds_nothing && !file.copy.has_certificates() && is_named_as_a_list(file.path))
      content.may_hide_list = true;
    if (content.may_hide_list && is_part_of_a_whole_list(*content.bytes, files))
      content.may_hide_list = false;
  }
}

}  // namespace

bool FoundFile::lacks_a_list() const {
  return exists && content.may_hide_list && !copy.has_lists() && !is_named_as_a_leftover(path);
}

std::vector<FoundFile> scan_trust_directory(const fs::path& directory, const GoodCopies& copies,
                                            ItemReader read_item) {
  std::map<std::string, FoundFile> by_path;
  for (const fs::path& path : list_files(directory)) {
    if (is_fetched(path) &&
        (path.filename() == update_record_name || path == draft_of(path.parent_path() / path.stem())))
      continue;
    const std::string whole_path = absolute(path).lexically_normal();
    TrustFile content = read_or_explain(path, read_item);
    // An update may have removed the file since it was listed.
    std::error_code unreadable;
    if (symlink_status(path, unreadable).type() == fs::file_type::not_found) continue;
    by_path[whole_path] = {.path = path, .absolute_path = whole_path, .content = std::move(content)};
  }
  for (const auto& [path, items] : copies) {
    // Drop a copy only if its file is known to be gone, and not if its folder is merely unreadable.
    const bool is_out_of_reach = std::ranges::any_of(by_path, [&wanted = path](const auto& entry) {
      return entry.second.exists && wanted.starts_with(entry.first + '/');
    });
    FoundFile missing{.path = path, .absolute_path = path, .exists = is_out_of_reach};
    if (is_out_of_reach) missing.content.problem = "its folder cannot be read";
    FoundFile& file = by_path.try_emplace(path, std::move(missing)).first->second;
    file.copy = parse_trust_items(file.path, *items, read_item);
    if (file.exists && !file.is_damaged() && file.copy.has_lists() && !file.content.has_lists())
      file.content.problem = "it had a list, and now has none";
  }

  std::vector<FoundFile> files;
  files.reserve(by_path.size());
  for (auto& [path, file] : by_path) files.push_back(std::move(file));
  find_hidden_lists(files);
  return files;
}

std::vector<FoundFile> parse_trust_files(const std::map<std::string, Bytes>& contents, ItemReader read_item) {
  std::vector<FoundFile> files;
  files.reserve(contents.size());
  for (const auto& [name, content] : contents)
    files.push_back(
        {.path = name, .absolute_path = name, .content = parse_trust_file(name, content, read_item)});
  find_hidden_lists(files);
  return files;
}

std::set<fs::path> paths_below(const fs::path& directory) {
  std::set<fs::path> folders;
  std::set<fs::path> files;
  std::error_code unreadable;
  list_files(directory, folders, files, unreadable);
  files.merge(folders);
  return files;
}

Bytes32 directory_stamp(const fs::path& directory) {
  std::string listing;
  try {
    for (const fs::path& file : list_files(directory))
      listing += file.string() + '\0' + file_stamp(file) + '\0';
  } catch (const Error& error) {
    listing = error.what();
  }
  return crypto::sha256(as_bytes(listing));
}

}  // namespace v2xauth::trust
