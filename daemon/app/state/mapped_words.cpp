#include "app/state/mapped_words.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>

#include "base/error.hpp"

namespace v2xauth::app {
namespace {

// The SIGBUS handler's view of the process's only mapping.
std::atomic<char*> guarded_start;
std::atomic<size_t> guarded_bytes;
std::atomic<bool> has_faulted;

void on_bus_error(int signal, siginfo_t* fault, void* /*context*/) {
  char* const start = guarded_start;
  const char* const address = static_cast<char*>(fault->si_addr);
  if (address >= start && address < start + guarded_bytes &&
      mmap(start, guarded_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
          MAP_FAILED) {
    has_faulted = true;
    return;
  }
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

}  // namespace

MappedWords::MappedWords(const std::filesystem::path& path, std::span<const uint64_t> words) : path_(path) {
  replace_file(path, {reinterpret_cast<const uint8_t*>(words.data()), words.size_bytes()});
  file_ = FileDescriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file_ || !map(words.size())) throw_errno("cannot map " + path.string());
  has_faulted = false;
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

MappedWords::~MappedWords() {
  guarded_bytes = 0;
  munmap(start_, size_ * sizeof *start_);
}

bool MappedWords::map(size_t size) {
  const size_t bytes = size * sizeof *start_;
  void* const mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (mapped == MAP_FAILED) return false;
  if (start_ != nullptr) munmap(start_, size_ * sizeof *start_);
  start_ = static_cast<uint64_t*>(mapped);
  size_ = size;
  guarded_start = static_cast<char*>(mapped);
  guarded_bytes = bytes;
  return true;
}

bool MappedWords::grow_to(size_t size) {
  // The blocks are allocated now, so that a full disk fails here and not at a later store.
  return !is_detached() && posix_fallocate(file_.get(), 0, static_cast<off_t>(size * sizeof *start_)) == 0 &&
         map(size);
}

void MappedWords::move_on_to(size_t first, size_t count) {
  madvise(start_, size_ * sizeof *start_, MADV_DONTNEED);
  posix_fadvise(file_.get(), static_cast<off_t>(first * sizeof *start_),
                static_cast<off_t>(count * sizeof *start_), POSIX_FADV_WILLNEED);
}

bool MappedWords::flush() { return msync(start_, size_ * sizeof *start_, MS_SYNC) == 0 && !is_detached(); }

bool MappedWords::is_detached() const {
  struct stat named {};
  struct stat own {};
  return has_faulted || stat(path_.c_str(), &named) != 0 || fstat(file_.get(), &own) != 0 ||
         named.st_ino != own.st_ino || static_cast<size_t>(own.st_size) < size_ * sizeof *start_;
}

}  // namespace v2xauth::app
