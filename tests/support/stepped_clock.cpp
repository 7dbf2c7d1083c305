// Preloaded, it moves one process's wall clock, and the times of its datagrams, by the two numbers of seconds
// that the file $V2XAUTH_CLOCK_STEP holds just now, in eight bytes each. The machine's own clock is left
// alone.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

enum Stepped : uint8_t { wall_clock, datagrams };

int64_t step(Stepped which) {
  static const auto* const seconds =
      static_cast<const volatile int64_t*>(mmap(nullptr, 2 * sizeof(int64_t), PROT_READ, MAP_SHARED,
                                                open(std::getenv("V2XAUTH_CLOCK_STEP"), O_RDONLY), 0));
  return seconds[which];
}

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* time) {
  static auto* const read_clock = real<int(clockid_t, timespec*)>("clock_gettime");
  const int result = read_clock(clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += step(wall_clock);
  return result;
}

extern "C" int recvmmsg(int socket, mmsghdr* messages, unsigned room, int flags, timespec* limit) {
  static auto* const receive = real<int(int, mmsghdr*, unsigned, int, timespec*)>("recvmmsg");
  const int count = receive(socket, messages, room, flags, limit);
  for (int i = 0; i < count; ++i) {
    cmsghdr* const control = CMSG_FIRSTHDR(&messages[i].msg_hdr);
    if (control != nullptr && control->cmsg_type == SCM_TIMESTAMP)
      reinterpret_cast<timeval*>(CMSG_DATA(control))->tv_sec += step(datagrams);
  }
  return count;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
