#include "pipeline/queue/fair_queue.hpp"

#include <algorithm>

#include "base/limits.hpp"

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

/// A new sender starts with the record of the whole flow. Once all places are taken, new senders share the
/// last, so a flood gains little by changing its address.
FairQueue::Sender& FairQueue::sender_in(Flow& flow, uint32_t host) {
  std::vector<Sender>& senders = flow.senders;
  if (const auto known = std::find(flow.hosts.begin(), flow.hosts.end(), host); known != flow.hosts.end())
    return senders[known - flow.hosts.begin()];
  if (senders.size() == limits::scheduled_senders) return senders.back();
  // The queues must not be moved, since a copy would leave the memory pool.
  senders.reserve(limits::scheduled_senders);
  Sender& sender = senders.emplace_back(&memory_);
  sender.good_share = flow.good_share;
  flow.hosts.push_back(host);
  return sender;
}

void FairQueue::push(const WaitingJob& job, Reach line) {
  while (sources_.size() <= job.source) sources_.emplace_back();
  Source& source = sources_[job.source];
  Flow& flow = source.flows[static_cast<size_t>(job.rank)];
  Sender& sender = sender_in(flow, job.host);
  if (source.sizes[all] == 0) source.served = std::max(source.served, source_clock_);
  if (flow.sizes[all] == 0) flow.served = std::max(flow.served, source.flow_clock);
  if (sender.sizes[all] == 0) sender.served = std::max(sender.served, flow.sender_clock);

  for (ByReach* sizes : {&sizes_, &source.sizes, &flow.sizes, &sender.sizes}) {
    ++(*sizes)[all];
    ++(*sizes)[line];
  }
  ++sizes_by_kind_[job.kind];
  Line& jobs = sender.lines[line];
  if (jobs.empty() || jobs.back().number < job.number) return jobs.push_back(job);
  jobs.insert(std::ranges::upper_bound(jobs, job.number, {}, &WaitingJob::number), job);
}

void FairQueue::remove_first(const Place& place) {
  for (ByReach* sizes : {&sizes_, &place.source->sizes, &place.flow->sizes, &place.sender->sizes}) {
    --(*sizes)[all];
    --(*sizes)[place.line];
  }
  --sizes_by_kind_[place.jobs().front().kind];
  place.jobs().pop_front();
}

template <class Visit>
void FairQueue::for_each_line(const Visit& visit) {
  if (sizes_[all] == 0) return;
  for (Source& source : sources_) {
    for (Flow& flow : source.flows) {
      if (flow.sizes[all] == 0) continue;
      for (Sender& sender : flow.senders) {
        for (const Reach line : {shared, cpu_only}) {
          if (sender.sizes[line] > 0) visit(Place{&source, &flow, &sender, line});
        }
      }
    }
  }
}

void FairQueue::put_back(std::vector<WaitingJob> jobs) {
  // The latest goes in first, so that each is inserted near the front.
  std::ranges::sort(jobs, std::greater(), &WaitingJob::number);
  for (const WaitingJob& job : jobs) push(job, cpu_only);
}

FairQueue::Reach FairQueue::Sender::first_line(Reach reach) const {
  if (reach != all) return reach;
  const auto& [first, second] = lines;
  return second.empty() || (!first.empty() && first.front().number < second.front().number) ? shared
                                                                                            : cpu_only;
}

const WaitingJob* FairQueue::next_in(Reach reach) {
  Source* const source = least_served(sources_, reach);
  if (source == nullptr) return nullptr;
  Flow* flow = least_served(source->flows, reach);
  Sender* sender = least_served(flow->senders, reach);

  next_is_out_of_turn_ = false;
  Flow& unproven = source->flows[static_cast<size_t>(Rank::unproven)];
  if (unproven_keep_order_ && flow == &source->flows[static_cast<size_t>(Rank::proven)] &&
      unproven.sizes[reach] > 0) {
    Sender* const newcomer = least_served(unproven.senders, reach);
    next_is_out_of_turn_ =
        newcomer->good_share >= honest_good_share && newcomer->first_job(reach) < sender->first_job(reach);
    if (next_is_out_of_turn_) std::tie(flow, sender) = std::pair(&unproven, newcomer);
  }
  next_ = {source, flow, sender, sender->first_line(reach)};
  return &next_.jobs().front();
}

void FairQueue::pop(double cost) {
  const auto charge = [&](Contender& contender, double weight, double& clock) {
    clock = std::max(clock, contender.served);
    contender.served += cost / (weight * std::max(contender.good_share, least_good_share));
  };
  charge(*next_.source, 1, source_clock_);
  if (!next_is_out_of_turn_)
    charge(*next_.flow, rank_weights.at(static_cast<size_t>(next_.jobs().front().rank)),
           next_.source->flow_clock);
  charge(*next_.sender, 1, next_.flow->sender_clock);
  remove_first(next_);
}

void FairQueue::note_verdict(const WaitingJob& job, bool is_good) {
  if (is_good && !job.has_trusted_key) return;
  const auto note = [&](Contender& contender) {
    contender.good_share += weight_of_a_verdict * ((is_good ? 1 : least_good_share) - contender.good_share);
  };
  Source& source = sources_[job.source];
  Flow& flow = source.flows[static_cast<size_t>(job.rank)];
  note(source);
  note(flow);
  Sender& sender = sender_in(flow, job.host);
  note(sender);

  // A good signature gets a sender out of a place that it shares with a flood, and into that of the worst, or
  // of the longest idle among equals.
  const bool is_shared = flow.senders.size() == limits::scheduled_senders && &sender == &flow.senders.back();
  if (!is_good || !is_shared || sender.good_share >= honest_good_share) return;
  Sender& worst = *std::ranges::min_element(
      flow.senders.begin(), flow.senders.end() - 1, {},
      [](const Sender& other) { return std::pair(other.good_share, other.served); });
  flow.hosts[&worst - flow.senders.data()] = job.host;
  worst.good_share = 1;
}

void FairQueue::shed(const Shedding& rule, std::vector<JobNumber>& shed) {
  is_overloaded_ = false;
  for_each_line([&](const Place& place) {
    SteadyTime& overloaded_until = place.sender->overloaded_until;
    while (!place.jobs().empty()) {
      const WaitingJob& job = place.jobs().front();
      const bool is_late = job.deadline - rule.now < rule.margin;
      // A job that came late is no sign of overload here.
      const bool has_waited = rule.now - job.queued > rule.patience;
      if (has_waited && (is_late || rule.is_crowded || rule.now < overloaded_until)) {
        overloaded_until = rule.now + rule.memory;
      } else if (!is_late) {
        break;
      }
      shed.push_back(job.number);
      remove_first(place);
    }
    is_overloaded_ = is_overloaded_ || (rule.now < overloaded_until && !place.jobs().empty());
  });
}

void FairQueue::shed_all(std::vector<JobNumber>& shed) {
  while (const WaitingJob* job = next_in(all)) {
    shed.push_back(job->number);
    pop(0);
  }
}

void FairQueue::drop_before(JobNumber end) {
  for_each_line([&](const Place& place) {
    while (!place.jobs().empty() && place.jobs().front().number < end) remove_first(place);
  });
}

}  // namespace v2xauth::pipeline
