#pragma once

#include <fmt/format.h>

#include <cstdio>

#include "io/file/frame_file.hpp"

namespace v2xauth::cli {

/// One line on standard error that is written over, and wiped at the end.
class StatusLine : Pinned {
 public:
  StatusLine() = default;
  ~StatusLine() { show(""); }

  void show(const std::string& line) noexcept {
    if (width_ > 0 || !line.empty()) std::fprintf(stderr, "%-*s\r", width_, line.c_str());
    width_ = static_cast<int>(line.size());
  }

 private:
  int width_ = 0;
};

/// How far a file has been read, twice a second. A short run shows none.
class Progress {
 public:
  explicit Progress(const io::FrameFile& file) : file_(file) {}

  void count_frame() {
    ++frames_;
    if (steady_now() < due_) return;
    due_ = steady_now() + interval;
    const double seconds = in_seconds(steady_now() - start_);
    std::string line =
        fmt::format("{} frames, {:.0f} a second", frames_, static_cast<double>(frames_) / seconds);
    if (const std::optional<double> done = file_.input().fraction_read()) {
      line += fmt::format(", {:.0f}%, {:.0f} s to go", 100 * *done, seconds * (1 - *done) / *done);
    }
    line_.show(line);
  }

 private:
  static constexpr std::chrono::milliseconds interval{500};

  const io::FrameFile& file_;
  SteadyTime start_ = steady_now();
  SteadyTime due_ = start_ + interval;
  uint64_t frames_ = 0;
  StatusLine line_;
};

}  // namespace v2xauth::cli
