#include "crypto/cpu_keyed_verifier.hpp"

#include <numeric>

#include "base/memory/prefetch.hpp"
#include "crypto/rsa/signatures.hpp"

namespace v2xauth::crypto {

template <class ShapeOf, class Visit>
void CpuKeyedVerifier::for_each_alike(size_t jobs, const ShapeOf& shape_of, const Visit& visit) {
  order_.resize(jobs);
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, {}, shape_of);
  for (std::span<const size_t> rest = order_; !rest.empty();) {
    size_t count = 1;
    while (count < std::min(rest.size(), rsa::lane_count) && shape_of(rest[count]) == shape_of(rest[0]))
      ++count;
    visit(rest.first(count));
    rest = rest.subspan(count);
  }
}

void CpuKeyedVerifier::verify(std::span<const RsaJob> jobs, std::span<Verdict> verdicts) {
  const auto shape_of = [&](size_t place) {
    return std::pair(rsa::width_index(jobs[place]), jobs[place].exponent);
  };
  for_each_alike(jobs.size(), shape_of, [&](std::span<const size_t> places) {
    std::array<const RsaJob*, rsa::lane_count> alike{};
    std::ranges::transform(places, alike.begin(), [&](size_t place) { return &jobs[place]; });
    const unsigned valid = rsa::which_are_valid(std::span(alike).first(places.size()), instructions_);
    for (size_t i = 0; i < places.size(); ++i) verdicts[places[i]] = verdict_of((valid >> i & 1) != 0);
  });
}

void CpuKeyedVerifier::verify(std::span<const RapidJob> jobs, std::span<Verdict> verdicts) {
  const auto shape_of = [&](size_t place) {
    return std::pair(jobs[place].key->modulus().limbs(), jobs[place].key->positions());
  };
  for_each_alike(jobs.size(), shape_of,
                 [&](std::span<const size_t> places) { verify_alike(jobs, places, verdicts); });
}

void CpuKeyedVerifier::verify_alike(std::span<const RapidJob> jobs, std::span<const size_t> places,
                                    std::span<Verdict> verdicts) {
  std::array<rsa::Number, rsa::lane_count> signatures;
  std::array<rsa::Number, rsa::lane_count> token_hashes;
  std::array<rsa::Equation, rsa::lane_count> equations;
  unsigned in_range = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    const RapidJob& job = jobs[places[i]];
    const RapidKey& key = *job.key;
    signatures[i] = rsa::from_big_endian(job.data);
    if (key.modulus().is_in_range(signatures[i])) {
      in_range |= 1U << i;
    } else {
      signatures[i] = {};
    }
    token_hashes[i] = key.hash_of(job.token);
    equations[i] = {&key.form(), signatures[i].data(), {token_hashes[i].data()}};
    for (size_t position = 0; position < key.positions(); ++position) {
      equations[i].factors[position + 1] = key.hash_of(job.entries[position]);
      prefetch(equations[i].factors[position + 1], key.modulus().bytes());
    }
  }
  const unsigned good = in_range & rsa::which_hold(std::span(equations).first(places.size()), instructions_);
  for (size_t i = 0; i < places.size(); ++i) verdicts[places[i]] = verdict_of((good >> i & 1) != 0);
}

size_t CpuKeyedVerifier::pad(const HmacJob& job, size_t stream) {
  const size_t size = sha::padded_size(job.head_size + job.data.size());
  if (padded_[stream].size() < size) padded_[stream].resize(size);
  sha::write_padded(padded_[stream].data(), job.head_bytes(), job.data, 1);
  return size / sha::block_bytes;
}

/// Hashes two jobs at a time. The last of an odd number is paired with itself.
void CpuKeyedVerifier::verify(std::span<const HmacJob> jobs, std::span<Verdict> verdicts) {
  Secret<std::array<sha::Midstate, 2>> states;
  Secret<std::array<sha::Block, 2>> digests;
  for (sha::Block& block : digests) sha::write_padded(block.data(), Bytes32{}, {}, 1);

  for (size_t first = 0; first < jobs.size(); first += 2) {
    const std::array places = {first, std::min(first + 1, jobs.size() - 1)};
    std::array<size_t, 2> blocks{};
    for (size_t i = 0; i < 2; ++i) {
      blocks[i] = pad(jobs[places[i]], i);
      states[i] = jobs[places[i]].key->inner;
    }
    const size_t shared = std::min(blocks[0], blocks[1]);
    sha::compress_two(states, {padded_[0].data(), padded_[1].data()}, shared);
    for (size_t i = 0; i < 2; ++i) {
      if (blocks[i] > shared)
        sha::compress(states[i], &padded_[i][shared * sha::block_bytes], blocks[i] - shared);
      sha::write_digest(states[i], digests[i].data());
      states[i] = jobs[places[i]].key->outer;
    }
    sha::compress_two(states, {digests[0].data(), digests[1].data()}, 1);
    for (size_t i = 0; i < 2; ++i) {
      const HmacJob& job = jobs[places[i]];
      sha::write_digest(states[i], digests[i].data());
      verdicts[places[i]] =
          verdict_of(same_in_constant_time(digests[i].data(), job.tag.data(), job.tag_size));
    }
  }
}

void CpuKeyedVerifier::verify(std::span<const DkemaJob> jobs, std::span<Verdict> verdicts) {
  std::ranges::transform(jobs, verdicts.begin(), [&](const DkemaJob& job) {
    return verdict_of(same_in_constant_time(
        dkema::tag_of(*job.key, job.nonce, job.data, instructions_).data(), job.tag.data(), job.tag.size()));
  });
}

}  // namespace v2xauth::crypto
