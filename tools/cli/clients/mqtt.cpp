#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "io/log.hpp"
#include "io/output/udp_sender.hpp"
#include "io/socket/daemon_client.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "link/services/services.hpp"
#include "tools/cli/clients/broker_link.hpp"
#include "tools/cli/clients/subscription.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/common/stop_signal.hpp"

namespace v2xauth::cli {
namespace {

using namespace std::chrono_literals;

/// The topic's last level. No text from a packet may get into a topic.
std::string type_of(const v1::Record& record) {
  if (record.has_neighbor_discovery()) return "send";
  const std::string_view name = link::service_of(record.psid()).name;
  return name.empty() ? fmt::format("psid-{}", record.psid()) : std::string(name);
}

class Bridge {
 public:
  explicit Bridge(const MqttOptions& options)
      : options_(options),
        topic_start_(options.no_publish ? "" : topic_start(options)),
        broker_(broker_settings(options), [this](ByteView frame) { feed(frame); }) {
    if (!options.status_topic.empty()) check_topic("--status-topic", options.status_topic);
    if (!options.feed.empty()) input_.emplace(options.feed);
  }

  void run() {
    for (const StopSignal stop; !stop;) {
      broker_.work();
      if (!daemon_ && !options_.no_publish && steady_now() >= next_subscription_) subscribe();
      publish_what_waits();
      if (steady_now() >= next_report_) report();
      std::array waits = {broker_.interest(),
                          pollfd{.fd = daemon_ ? daemon_->descriptor() : -1, .events = POLLIN, .revents = 0}};
      poll(waits.data(), waits.size(), 100);
    }
    broker_.close();
  }

  std::string counts_json() const {
    const BrokerLink::Counts& counts = broker_.counts();
    const nlohmann::ordered_json json = {{"published", counts.published},
                                         {"lost", lost()},
                                         {"lost_by_reason",
                                          {{"disconnected", counts.disconnected},
                                           {"queue_full", counts.queue_full},
                                           {"unconfirmed", counts.unconfirmed},
                                           {"late", late_},
                                           {"missed", missed_ + missed_earlier_}}},
                                         {"fed", fed_},
                                         {"not_fed", not_fed_},
                                         {"subscribed_to_daemon", daemon_.has_value()}};
    return json.dump();
  }

 private:
  void subscribe() {
    try {
      daemon_.emplace(options_.socket).subscribe(subscription_);
      logged_problem_.clear();
      io::log::info(fmt::format("publishing the messages of {} under {}", options_.socket, topic_start_));
    } catch (const Error& error) {
      lose_daemon(error.what());
    }
  }

  void lose_daemon(const std::string& problem) {
    if (std::exchange(logged_problem_, problem) != problem) io::log::warning(problem + "; trying again");
    daemon_.reset();
    missed_earlier_ += std::exchange(missed_, 0);
    next_subscription_ = steady_now() + 250ms;
  }

  void publish_what_waits() {
    constexpr int most_in_a_turn = 64;
    try {
      for (int taken = 0; daemon_ && taken < most_in_a_turn; ++taken) {
        const v1::Reply* const reply = daemon_->receive(0ms);
        if (reply == nullptr) break;
        missed_ = reply->missed();
        uint64_t sequence = reply->sequence();
        io::for_each_record(*reply, [&](const v1::Record& record) {
          if (record.outcome() == v1::OUTCOME_VERIFIED) publish(record, sequence);
          ++sequence;
          ++taken;
        });
      }
    } catch (const Error& error) {
      lose_daemon(error.what());
    }
  }

  void publish(const v1::Record& record, uint64_t sequence) {
    if (record.has_deadline() && wall_now() > io::time_from_protobuf(record.deadline())) {
      ++late_;
      return;
    }
    payload_.clear();
    if (options_.format == "json") {
      scheme::NeighborFacts neighbor;
      scheme::append_record(payload_, io::from_protobuf(record, neighbor),
                            {true, options_.with_signed_bytes});
      payload_.pop_back();  // Removes the newline.
    } else {
      v1::Reply reply;
      reply.set_version(io::protocol_version);
      reply.set_missed(missed_);
      reply.set_sequence(sequence);
      *reply.mutable_record() = record;
      reply.SerializeToString(&payload_);
    }
    broker_.publish(topic_start_ + type_of(record), payload_);
  }

  void feed(ByteView frame) { ++(input_ && input_->send(frame) ? fed_ : not_fed_); }

  uint64_t lost() const {
    const BrokerLink::Counts& counts = broker_.counts();
    return counts.disconnected + counts.queue_full + counts.unconfirmed + late_ + missed_ + missed_earlier_;
  }

  void report() {
    next_report_ = steady_now() + 5s;
    if (!options_.status_topic.empty()) broker_.announce(options_.status_topic, counts_json());
    if (std::exchange(reported_losses_, lost() + not_fed_) != lost() + not_fed_)
      io::log::warning("messages have been lost: " + counts_json());
  }

  const MqttOptions& options_;
  v1::Subscribe subscription_ = subscription_for(options_.filter, options_.with_signed_bytes);
  std::string topic_start_;
  std::optional<io::UdpSender> input_;
  BrokerLink broker_;
  std::optional<io::DaemonClient> daemon_;
  SteadyTime next_subscription_;
  std::string logged_problem_;
  std::string payload_;

  uint64_t late_ = 0;
  /// Records lost because this client read too slowly: on the current daemon connection, and on earlier ones.
  uint64_t missed_ = 0;
  uint64_t missed_earlier_ = 0;
  uint64_t fed_ = 0;
  uint64_t not_fed_ = 0;
  uint64_t reported_losses_ = 0;
  SteadyTime next_report_ = steady_now() + 1s;
};

}  // namespace

int mqtt(const MqttOptions& options) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  io::unix_address(options.socket);
  Bridge bridge(options);
  bridge.run();
  print(bridge.counts_json() + '\n');
  return 0;
}

}  // namespace v2xauth::cli
