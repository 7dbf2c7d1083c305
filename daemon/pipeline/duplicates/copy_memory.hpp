#pragma once

#include <algorithm>
#include <span>

#include "base/limits.hpp"
#include "base/memory/lru_map.hpp"
#include "base/memory/salted_hash.hpp"
#include "base/time.hpp"

namespace v2xauth::pipeline {

/// Which senders have passed on each recent momentary message. Whatever it has forgotten counts as a replay.
class CopyMemory {
 public:
  explicit CopyMemory(size_t messages) : heard_(messages) {}

  void note_original(uint64_t message, uint32_t sender, SteadyTime arrival) {
    heard_.find_or_insert(message, {arrival, {sender}, 1});
  }

  /// Units that hear one transmission pass it on within moments, so a later copy is a replay.
  bool is_first_copy(uint64_t message, uint32_t sender, SteadyTime arrival) const {
    const Heard* const heard = heard_.peek(message);
    return heard != nullptr && arrival - heard->first <= std::chrono::seconds(2) &&
           heard->count < heard->senders.size() &&
           std::ranges::count(std::span(heard->senders).first(heard->count), sender) == 0;
  }
  /// Requires is_first_copy().
  void note_copy(uint64_t message, uint32_t sender) {
    Heard& heard = *heard_.find(message);
    heard.senders.at(heard.count++) = sender;
  }

 private:
  struct Heard {
    SteadyTime first;
    std::array<uint32_t, limits::copies_of_a_message> senders;
    size_t count;
  };

  LruMap<uint64_t, Heard, SaltedHash> heard_;
};

}  // namespace v2xauth::pipeline
