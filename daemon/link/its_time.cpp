#include "link/its_time.hpp"

#include <algorithm>
#include <array>

namespace v2xauth::link {
namespace {

using namespace std::chrono_literals;
using std::chrono::January;
using std::chrono::July;
using std::chrono::sys_days;

constexpr WallTime its_epoch = sys_days(2004y / January / 1);
/// The days that followed a leap second. A new one must be added here.
constexpr std::array<WallTime, 5> leap_days = {sys_days(2006y / January / 1), sys_days(2009y / January / 1),
                                               sys_days(2012y / July / 1), sys_days(2015y / July / 1),
                                               sys_days(2017y / January / 1)};
/// About 7,000 years after the epoch. Times are clamped to this, so that later sums cannot overflow.
constexpr ItsTime far_future = ItsTime{220'000'000'000} * its_second;

}  // namespace

WallTime to_wall_time(ItsTime time) {
  WallTime wall = its_epoch + Microseconds(std::min(time, far_future));
  for (const WallTime day : leap_days) {
    if (wall >= day) wall -= 1s;
  }
  return wall;
}

ItsTime to_its_time(WallTime time) {
  const auto leaps =
      std::count_if(leap_days.begin(), leap_days.end(), [&](WallTime day) { return time >= day; });
  return static_cast<ItsTime>((std::max(time, its_epoch) - its_epoch + leaps * 1s).count());
}

}  // namespace v2xauth::link
