#include "base/memory/page_buffer.hpp"

#include <sys/mman.h>

#include "base/error.hpp"

namespace v2xauth {
namespace {

constexpr size_t huge_page_bytes = size_t{2} << 20;

}  // namespace

PageBuffer::PageBuffer(size_t bytes, bool huge_pages)
    : bytes_(bytes),
      mapped_bytes_(bytes + huge_page_bytes),
      mapped_(mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      aligned_(mapped_) {
  if (mapped_ == MAP_FAILED) throw_errno("cannot reserve " + std::to_string(bytes >> 20) + " MiB for tables");
  size_t space = mapped_bytes_;
  std::align(huge_page_bytes, bytes, aligned_, space);
  // A kernel without huge pages refuses this advice, and normal pages are used.
  madvise(aligned_, bytes, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void PageBuffer::use_huge_pages() const { madvise(aligned_, bytes_, MADV_HUGEPAGE); }

void PageBuffer::keep_private() {
  madvise(aligned_, bytes_, MADV_WIPEONFORK);
  madvise(aligned_, bytes_, MADV_DONTDUMP);
  mlock(aligned_, bytes_);
}

PageBuffer::~PageBuffer() { munmap(mapped_, mapped_bytes_); }

}  // namespace v2xauth
