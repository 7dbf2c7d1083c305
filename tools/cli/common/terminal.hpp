#pragma once

#include <termios.h>

#include <chrono>
#include <optional>
#include "base/handle.hpp"

namespace v2xauth::cli {

/// Takes over the terminal's screen and keys, and gives them back when it ends or the process is suspended.
class Terminal : Pinned {
 public:
  Terminal();
  ~Terminal();

  static size_t columns();
  /// Shows as much of `text` as fits, from the line that the user has scrolled to.
  void show(std::string_view text);
  /// Returns early for a key or a signal, and false if the user quits.
  bool wait(std::chrono::milliseconds time);

 private:
  void take();
  void give_back();

  /// The original terminal settings. Absent if standard input is not a terminal.
  std::optional<termios> saved_;
  size_t first_line_ = 0;
};

}  // namespace v2xauth::cli
