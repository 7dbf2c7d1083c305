#pragma once

#include <functional>

#include "tools/traffic/dot2_writer.hpp"

namespace v2xauth::traffic {

/// A US corridor of roadside units that forward what they send and hear, in all nine types of message. Each
/// unit also hears its neighbour's vehicles. A BSM is complete, and the other types have only their header.
///
/// Three units are faulty, if there are so many. They are numbered from 1.
class Corridor {
 public:
  static constexpr size_t unit_that_falls_silent = 7;
  static constexpr size_t unit_that_strips_signatures = 19;
  static constexpr size_t unit_with_a_slow_clock = 31;
  /// A vehicle sends a BSM, and a unit its SPaT, in each round.
  static constexpr std::chrono::milliseconds round{100};

  using Send = std::function<void(size_t unit, ByteView datagram)>;

  Corridor(const Credential& authority, size_t units, WallTime start);

  /// Makes one unit's messages of one round.
  void take_turn(size_t unit, uint64_t round_number, WallTime now, const Send& send);

 private:
  struct Message {
    Bytes payload;
    Bytes packet;
  };
  struct Junction {
    Credential unit;
    Credential car;
    Credential bus;
    Credential walker;
    /// These are signed once, and repeated.
    std::vector<Message> standing;
  };

  std::vector<Junction> junctions_;
};

}  // namespace v2xauth::traffic
