#pragma once

#include <span>
#include <string>
#include <vector>

#include "crypto/job.hpp"

namespace v2xauth::crypto {

class KeyedVerifier;

/// What Backend::maintain() did. `could_wait` is work that pays back slowly, such as enlarging a table.
enum class Maintenance : uint8_t { none, pressing, could_wait };

constexpr size_t most_batches_in_flight = 2;

/// Verifies batches of jobs. A back end knows nothing of packets, and is used by one thread at a time.
class Backend : public Interface {
 public:
  /// The name in --backend and in the statistics.
  virtual std::string_view name() const = 0;
  /// Describes the hardware or code path to the user.
  virtual std::string description() const = 0;
  /// The batch size beyond which there is nothing to gain.
  virtual size_t best_batch() const = 0;

  /// A device, such as a GPU, leaves the CPU free while it works, takes long to start, and may hang.
  virtual bool is_device() const { return false; }

  /// verify() must get no job on a curve that is not handled.
  virtual bool handles(Curve /*curve*/) const { return true; }

  /// Gives each job OpenSSL's verdict, whatever else is in the batch. Throws Error if the back end has
  /// failed; no verdict of that call then counts, and the back end must not be used again.
  virtual void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) = 0;

  /// verify() in two halves, so that a device has its next batch while it computes. collect() finishes the
  /// oldest submit(). Until then both vectors, which have the same size, belong to the back end.
  virtual void submit(std::vector<EcdsaJob>& jobs, std::vector<Verdict>& verdicts) { verify(jobs, verdicts); }
  virtual void collect() {}
  /// How many full batches are worth submitting ahead, up to most_batches_in_flight.
  virtual size_t batches_in_flight() const { return 1; }
  /// A device's speed with known keys, as measured at its start. Zero for the CPU.
  virtual double jobs_per_second() const { return 0; }

  /// The verifier for the jobs of crypto/keyed_jobs.hpp. Only a device may return null.
  virtual KeyedVerifier* keyed() { return nullptr; }

  /// Does one short piece of work that makes later batches faster, so that no batch has to wait for its
  /// own tables. Throws as verify() does.
  virtual Maintenance maintain() { return Maintenance::none; }
};

}  // namespace v2xauth::crypto
