#pragma once

#include "base/memory/prefetch.hpp"
#include "link/frame.hpp"
#include "pipeline/queue/waiting_job.hpp"
#include "pipeline/statistics/senders.hpp"
#include "scheme/packet.hpp"

namespace v2xauth::pipeline {

/// Enough frames to hash in parallel, and few enough to stay in the cache.
constexpr size_t frames_per_burst = 16;

/// A frame from its reception until the sinks have had its record. The fields before `packet` are all that
/// the pipeline's own thread touches while others share the work, so they lie together.
struct alignas(cache_line_bytes) Flight {
  /// What the later stages have found.
  struct Progress {
    /// Describes the packet's own job. The supporting jobs differ only in their kinds and keys.
    WaitingJob job;
    /// The packet's jobs are numbered from here: first the supporting jobs, then its own signature's.
    JobNumber first_job = 0;
    std::string_view scheme_name;
    Counters* scheme_counters = nullptr;
    uint8_t job_count = 0;
    bool has_supporting_jobs = false;
    uint8_t partition = 0;
    bool is_admitted_alone = false;
    bool is_settled_alone = false;
    /// A subscriber needs this packet. File input admits nothing further until it is settled.
    bool is_subscribed = false;
    bool is_admitted = false;
    bool is_settled = false;
  };

  Progress progress;
  SteadyTime arrival;
  SteadyTime deadline;
  uint64_t number = 0;
  link::SourceId source = 0;
  uint32_t host = 0;
  /// Null unless the frame is a datagram.
  Sender* sender = nullptr;
  /// An index into the pipeline's schemes. Absent for any refusal by the link layers but `unsigned`.
  std::optional<uint8_t> scheme;
  std::optional<WallTime> received;
  link::Envelope envelope;
  Bytes content;
  std::string sender_text;
  scheme::Hearing hearing;
  Bytes whole_frame;
  std::optional<Refusal> link_refusal;

  alignas(cache_line_bytes) scheme::Packet packet;
  std::string encoded;
  /// Indexed like the schemes.
  std::vector<std::unique_ptr<scheme::PacketNotes>> notes;

  void prefetch_notes(size_t bytes) const {
    if (scheme && *scheme < notes.size() && notes[*scheme]) prefetch(notes[*scheme].get(), bytes);
  }
};

inline void describe_job(WaitingJob& about, const crypto::Job& job, bool has_known_key,
                         const scheme::Packet& packet) {
  about.kind = crypto::kind_of(job, has_known_key);
  about.has_trusted_key = crypto::has_trusted_key(job) && packet.standing != scheme::Standing::self_certified;
}

}  // namespace v2xauth::pipeline
