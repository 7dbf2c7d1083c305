#pragma once

#include "crypto/keyed_jobs.hpp"

namespace v2xauth::crypto {

class CpuKeyedVerifier final : public KeyedVerifier {
 public:
  explicit CpuKeyedVerifier(Instructions instructions = this_processor().instructions.back())
      : instructions_(instructions) {}

  void verify(std::span<const RapidJob> jobs, std::span<Verdict> verdicts) override;
  void verify(std::span<const HmacJob> jobs, std::span<Verdict> verdicts) override;
  void verify(std::span<const DkemaJob> jobs, std::span<Verdict> verdicts) override;
  void verify(std::span<const RsaJob> jobs, std::span<Verdict> verdicts) override;

 private:
  /// Calls `visit` with the indices of up to rsa::lane_count jobs at a time that have the same shape.
  template <class ShapeOf, class Visit>
  void for_each_alike(size_t jobs, const ShapeOf& shape_of, const Visit& visit);
  void verify_alike(std::span<const RapidJob> jobs, std::span<const size_t> places,
                    std::span<Verdict> verdicts);
  /// Writes the job's padded message to `padded_[stream]`, and returns the number of blocks.
  size_t pad(const HmacJob& job, size_t stream);

  Instructions instructions_;
  std::vector<size_t> order_;
  std::array<Bytes, 2> padded_;
};

}  // namespace v2xauth::crypto
