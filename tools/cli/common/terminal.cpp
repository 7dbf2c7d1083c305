#include "tools/cli/common/terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <vector>

#include "tools/cli/common/output.hpp"

namespace v2xauth::cli {
namespace {

/// Switches to the alternate screen, hides the cursor, and turns off line wrapping.
constexpr std::string_view enter_codes = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view leave_codes = "\x1b[?7h\x1b[?25h\x1b[?1049l";

winsize window() {
  winsize size{};
  const bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0;
  return is_known ? size : winsize{.ws_row = 24, .ws_col = 80};
}

void write_codes(std::string_view codes) { std::ignore = write(STDOUT_FILENO, codes.data(), codes.size()); }

/// Counts each character of UTF-8 as one column.
std::string_view cut_to(std::string_view line, size_t columns) {
  for (size_t i = 0; i < line.size(); ++i) {
    const bool starts_character = (line[i] & 0xc0) != 0x80;
    if (starts_character && columns-- == 0) return line.substr(0, i);
  }
  return line;
}

}  // namespace

Terminal::Terminal() {
  // A handler that does nothing still ends the wait, so the screen is drawn again.
  std::ignore = std::signal(SIGWINCH, [](int) {});
  take();
}

Terminal::~Terminal() { give_back(); }

void Terminal::take() {
  termios keys{};
  if (tcgetattr(STDIN_FILENO, &keys) == 0) {
    saved_ = keys;
    keys.c_lflag &= ~(ICANON | ECHO);
    // The suspend and quit keys are read as input, so that the terminal can be restored first.
    keys.c_cc[VSUSP] = keys.c_cc[VQUIT] = _POSIX_VDISABLE;
    keys.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &keys);
  }
  write_codes(enter_codes);
}

void Terminal::give_back() {
  write_codes(leave_codes);
  if (saved_) tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
}

size_t Terminal::columns() { return window().ws_col; }

void Terminal::show(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
    lines.push_back(text.substr(0, end));
  const winsize size = window();
  const size_t shown = std::min<size_t>(lines.size(), size.ws_row);
  first_line_ = std::min(first_line_, lines.size() - shown);
  std::string screen = "\x1b[H";
  for (size_t i = 0; i < shown; ++i)
    screen.append(i > 0 ? "\n" : "").append("\x1b[K").append(cut_to(lines[first_line_ + i], size.ws_col));
  print(shown < size.ws_row ? screen + "\n\x1b[J" : screen);
}

bool Terminal::wait(std::chrono::milliseconds time) {
  pollfd input{.fd = saved_ ? STDIN_FILENO : -1, .events = POLLIN, .revents = 0};
  if (poll(&input, 1, static_cast<int>(time.count())) <= 0 || !saved_) return true;
  std::array<char, 64> keys{};
  const ssize_t count = read(STDIN_FILENO, keys.data(), keys.size());
  if (count <= 0) return false;
  for (const char key : std::string_view(keys.data(), count)) {
    if (key == 'q' || key == 'Q' || key == static_cast<char>(saved_->c_cc[VQUIT])) return false;
    // The arrows' codes end in these letters.
    if (key == 'B') ++first_line_;
    if (key == 'A' && first_line_ > 0) --first_line_;
    if (key != static_cast<char>(saved_->c_cc[VSUSP])) continue;
    give_back();
    std::ignore = std::raise(SIGTSTP);
    take();
  }
  return true;
}

}  // namespace v2xauth::cli
