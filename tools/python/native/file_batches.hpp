#pragma once

#include <algorithm>

#include "api/framings.hpp"
#include "io/file/frame_file.hpp"
#include "tools/python/native/python.hpp"
#include "tools/traffic/packet_length.hpp"

namespace v2xauth::python {

/// The frames that are verified in one release of the GIL. Ctrl-C is noticed between batches.
constexpr size_t frames_per_batch = 2048;

/// Reads a file with the readers of `v2xauth verify`. Call the constructor and read() without the GIL.
class FileBatches {
 public:
  FileBatches(const std::string& path, const std::string& field)
      : file_(io::open_frame_file(path, packet_length,
                                  {.before_waiting = [this] { has_waited_ = true; },
                                   .is_stopped = [this] { return has_waited_ && is_interrupted(); },
                                   .field = field})) {}

  const io::FrameFile& file() const { return *file_; }
  std::span<const v2xauth_frame> frames() const { return frames_; }
  size_t first_frame() const { return first_frame_; }

  /// No frames are left at the end. Where the file breaks off, the call after the last frames throws.
  void read() {
    first_frame_ += frames_.size();
    frames_.clear();
    try {
      while (!failure_ && !has_ended_ && frames_.size() < frames_per_batch) {
        const std::optional<link::Frame> frame = file_->next();
        frame ? keep(*frame) : void(has_ended_ = true);
      }
    } catch (const io::Interrupted&) {
      throw;
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
    if (failure_ && frames_.empty()) std::rethrow_exception(failure_);
  }

 private:
  static bool is_interrupted() {
    const PyGILState_STATE state = take_gil(PyGILState_Ensure);
    const bool has_raised = PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
    PyGILState_Release(state);
    return has_raised;
  }

  void keep(const link::Frame& frame) {
    auto& [bytes, damage] = copies_.at(frames_.size());
    bytes.assign(frame.bytes.begin(), frame.bytes.end());
    damage = frame.damage;
    frames_.push_back(
        {.bytes = {bytes.data(), bytes.size()},
         .framing = std::ranges::find(api::framings, frame.framing, &api::PublicFraming::framing)->number,
         .has_time = frame.received.has_value(),
         .time = frame.received.value_or(WallTime()).time_since_epoch().count(),
         .damage = damage.c_str()});
  }

  /// Only a pipe makes a read wait, so a plain file never has to take the GIL.
  bool has_waited_ = false;
  std::unique_ptr<io::FrameFile> file_;
  std::array<std::pair<Bytes, std::string>, frames_per_batch> copies_;
  std::vector<v2xauth_frame> frames_;
  size_t first_frame_ = 1;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace v2xauth::python
