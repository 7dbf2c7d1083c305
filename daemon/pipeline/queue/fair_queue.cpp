#include "pipeline/queue/fair_queue.hpp"

#include <algorithm>

namespace v2xauth::pipeline {
namespace {

/// Indexed by Rank. Unproven signers keep a share, or no new vehicle could be verified under overload.
constexpr std::array<double, rank_count> rank_weights = {64, 8, 8, 1, 1};
/// At this floor, an urgent flow of forgeries has a sixteenth of the weight of an honest ordinary flow.
constexpr double least_good_share = 1.0 / 128;
constexpr double honest_good_share = 0.75;
constexpr double weight_of_a_verdict = 1.0 / 32;

template <class Contenders>
auto* least_served(Contenders& contenders, FairQueue::Reach reach) {
  typename Contenders::value_type* least = nullptr;
  for (auto& contender : contenders) {
    if (contender.sizes[reach] > 0 && (least == nullptr || contender.served < least->served))
      least = &contender;
  }
  return least;
}

}  // namespace

void FairQueue::push(const WaitingJob& job, Reach line) {
  while (sources_.size() <= job.source) {
    std::vector<Flow>& flows = sources_.emplace_back().flows;
    flows.reserve(rank_count);
    while (flows.size() < rank_count) flows.emplace_back(&memory_);
  }
  Source& source = sources_[job.source];
  Flow& flow = source.flows[static_cast<size_t>(job.rank)];
  if (source.sizes[all] == 0) source.served = std::max(source.served, source_clock_);
  if (flow.sizes[all] == 0) flow.served = std::max(flow.served, source.flow_clock);
  for (ByReach* sizes : {&sizes_, &source.sizes, &flow.sizes}) {
    ++(*sizes)[all];
    ++(*sizes)[line];
  }
  ++sizes_by_kind_[job.kind];
  flow.lines[line].push_back(job);
}

void FairQueue::remove_first(Source& source, Flow& flow, Reach line) {
  for (ByReach* sizes : {&sizes_, &source.sizes, &flow.sizes}) {
    --(*sizes)[all];
    --(*sizes)[line];
  }
  --sizes_by_kind_[flow.lines[line].front().kind];
  flow.lines[line].pop_front();
}

void FairQueue::put_back(std::span<const WaitingJob> jobs) {
  for (const WaitingJob& job : jobs) push(job, cpu_only);
  for (Source& source : sources_) {
    for (Flow& flow : source.flows) std::ranges::sort(flow.lines[cpu_only], {}, &WaitingJob::number);
  }
}

FairQueue::Reach FairQueue::Flow::first_line(Reach reach) const {
  if (reach != all) return reach;
  const auto& [first, second] = lines;
  return second.empty() || (!first.empty() && first.front().number < second.front().number) ? shared
                                                                                            : cpu_only;
}

const WaitingJob* FairQueue::next_in(Reach reach) {
  next_.source = least_served(sources_, reach);
  if (next_.source == nullptr) return nullptr;
  next_.flow = least_served(next_.source->flows, reach);
  Flow& unproven_flow = next_.source->flows[static_cast<size_t>(Rank::unproven)];
  next_.is_out_of_turn = unproven_keep_order_ &&
                         next_.flow == &next_.source->flows[static_cast<size_t>(Rank::proven)] &&
                         unproven_flow.sizes[reach] > 0 && unproven_flow.good_share >= honest_good_share &&
                         unproven_flow.first_job(reach) < next_.flow->first_job(reach);
  if (next_.is_out_of_turn) next_.flow = &unproven_flow;
  next_.line = next_.flow->first_line(reach);
  return &next_.flow->lines[next_.line].front();
}

void FairQueue::pop(double cost) {
  Source& source = *next_.source;
  Flow& flow = *next_.flow;
  const auto charge = [&](Contender& contender, double weight, double& clock) {
    clock = std::max(clock, contender.served);
    contender.served += cost / (weight * std::max(contender.good_share, least_good_share));
  };
  charge(source, 1, source_clock_);
  if (!next_.is_out_of_turn)
    charge(flow, rank_weights.at(static_cast<size_t>(flow.lines[next_.line].front().rank)),
           source.flow_clock);
  remove_first(source, flow, next_.line);
}

void FairQueue::note_verdict(const WaitingJob& job, bool is_good) {
  if (is_good && !job.has_trusted_key) return;
  Source& source = sources_[job.source];
  for (double* share : {&source.good_share, &source.flows[static_cast<size_t>(job.rank)].good_share})
    *share += weight_of_a_verdict * ((is_good ? 1 : least_good_share) - *share);
}

void FairQueue::shed(const Shedding& rule, std::vector<JobNumber>& shed) {
  is_overloaded_ = false;
  for (Source& source : sources_) {
    for (Flow& flow : source.flows) {
      for (const Reach line : {shared, cpu_only}) {
        while (!flow.lines[line].empty()) {
          const WaitingJob& job = flow.lines[line].front();
          const bool is_late = job.deadline - rule.now < rule.margin;
          // A job that came late is no sign of overload here.
          const bool has_waited = rule.now - job.queued > rule.patience;
          if (has_waited && (is_late || rule.is_crowded || rule.now < flow.overloaded_until)) {
            flow.overloaded_until = rule.now + rule.memory;
          } else if (!is_late) {
            break;
          }
          shed.push_back(job.number);
          remove_first(source, flow, line);
        }
      }
      is_overloaded_ = is_overloaded_ || (rule.now < flow.overloaded_until && flow.sizes[all] > 0);
    }
  }
}

void FairQueue::shed_all(std::vector<JobNumber>& shed) {
  while (const WaitingJob* job = next_in(all)) {
    shed.push_back(job->number);
    pop(0);
  }
}

void FairQueue::drop_before(JobNumber end) {
  for (Source& source : sources_) {
    for (Flow& flow : source.flows) {
      for (const Reach line : {shared, cpu_only}) {
        while (!flow.lines[line].empty() && flow.lines[line].front().number < end)
          remove_first(source, flow, line);
      }
    }
  }
}

}  // namespace v2xauth::pipeline
