#pragma once

#include <span>
#include <string>

#include "crypto/job.hpp"

namespace v2xauth::crypto {

class KeyedVerifier;

/// What a piece of maintenance found to do. One that pays back only slowly, as a larger table does, could
/// wait.
enum class Maintenance : uint8_t { none, pressing, could_wait };

/// Something that does jobs. It knows nothing of packets, and is used by one thread at a time.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The name in --backend and in the statistics.
  virtual std::string_view name() const = 0;
  /// The hardware or code path, for people.
  virtual std::string description() const = 0;
  /// The batch size beyond which there is nothing to gain.
  virtual size_t best_batch() const = 0;

  /// It leaves the CPU free while it works, takes long to start, and may hang.
  virtual bool is_device() const { return false; }

  /// verify() must get no job on a curve that is not handled.
  virtual bool handles(Curve /*curve*/) const { return true; }

  /// Gives each job OpenSSL's verdict, whatever else is in the batch. Throws Error if the back end has
  /// failed; no verdict of that call then counts, and the back end must not be used again.
  virtual void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) = 0;

  /// The part that does the jobs of crypto/keyed/jobs.hpp. Only a device may have none.
  virtual KeyedVerifier* keyed() { return nullptr; }

  /// Does one short piece of work that makes later batches faster, so that no batch has to wait for its
  /// own tables. Throws as verify() does.
  virtual Maintenance maintain() { return Maintenance::none; }
};

}  // namespace v2xauth::crypto
