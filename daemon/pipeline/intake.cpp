// How a frame becomes a flight: its link layers, its sender and its scheme.

#include "base/format_detail.hpp"
#include "link/capture_headers.hpp"
#include "link/recogniser.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::pipeline {

void Pipeline::receive(const Frame& frame) {
  ++frame_number_;
  Frame part = frame;
  for (size_t packets = 0; !(part.bytes = take_in(part, packets)).empty(); ++packets) {
    if (!settings_.workers.expiry) wait_for_room();
  }
}

uint64_t Pipeline::end_file() {
  frame_number_ = 0;
  return datagrams_.take_incomplete();
}

/// Takes the frame's first packet, and returns the next frame in the same datagram, if there is one.
ByteView Pipeline::take_in(Frame& frame, size_t packets_before) {
  if (!has_room()) admit_waiting();
  const bool room = has_room();
  if (free_flights_.empty()) free_flights_.push_back(&flights_.emplace_back());
  Flight& flight = *free_flights_.back();
  free_flights_.pop_back();
  if (free_flights_.size() > 1) prefetch(free_flights_.end()[-2], 3 * cache_line_bytes);
  if (!free_flights_.empty())
    prefetch(free_flights_.back()->content.data(), free_flights_.back()->content.size());

  statistics_.total.count_in();
  sources_.at(frame.source).counters->count_in();
  flight.arrival = frame.arrival;
  flight.deadline = settings_.workers.expiry ? frame.arrival + *settings_.workers.expiry : SteadyTime::max();
  flight.number = frame_number_;
  flight.source = frame.source;
  flight.received = frame.received;
  flight.scheme.reset();
  flight.content.clear();

  std::optional<Refusal> refusal = unwrap(flight, frame);
  ByteView next;
  if (packets_before == limits::packets_in_a_datagram) {
    refusal = {Outcome::unsupported, format_detail("the datagram has more than {} packets", packets_before)};
  } else if ((frame.sender || !settings_.workers.expiry) && settings_.splits_datagrams &&
             (!refusal || refusal->outcome == Outcome::not_signed)) {
    next = link::frame_after(frame.bytes, flight.envelope, packet_length_);
  }
  flight.link_refusal = choose_scheme(flight, frame, std::move(refusal));
  if (settings_.keeps_frames) {
    const ByteView whole = frame.bytes.first(std::min(frame.bytes.size() - next.size(), limits::frame_bytes));
    flight.whole_frame.assign(whole.begin(), whole.end());
    flight.hearing.frame = flight.whole_frame;
  }
  bytes_in_flight_ += std::max(flight.content.size(), flight.whole_frame.size());

  if (room) {
    place_of(next_++) = &flight;
    if (next_ - admitted_ == frames_per_run_) admit_waiting();
  } else {
    turn_away(flight);
  }
  if (!frame.sender) frame.framing = link::Framing::automatic;
  return next;
}

/// Strips the link layers and finds the sender. A captured datagram takes the place of `frame`, and so gets
/// the outcome that it would get live.
std::optional<Refusal> Pipeline::unwrap(Flight& flight, Frame& frame) {
  link::Envelope& envelope = flight.envelope;
  flight.sender = nullptr;
  flight.host = 0;
  flight.hearing = {.sender_number = sources_[frame.source].sender_number,
                    .heard_by = sources_[frame.source].sender_number,
                    .framing = frame.framing};
  if (!frame.sender) {
    std::optional<Refusal> refusal = link::unwrap(frame.framing, frame.bytes, packet_length_, envelope);
    if (refusal || envelope.carrier != link::Carrier::udp) return refusal;
    link::Datagram datagram;
    frame.framing = link::Framing::ip;
    if ((refusal = datagrams_.find(envelope.content, datagram))) return refusal;
    frame.sender = datagram.sender;
    frame.bytes = datagram.payload;
    frame.framing = link::Framing::automatic;
  }

  Sender& sender = senders_.of(*frame.sender);
  sender.counters.count_in();
  flight.sender = &sender;
  flight.sender_text.assign(sender.latest_text.data(), sender.latest_text_size);
  flight.host = senders_.hash_of(frame.sender->address);
  flight.hearing = {.sender = frame.sender, .sender_number = sender.number, .heard_by = flight.host};
  const link::Framing framing =
      sender.setting != nullptr ? sender.setting->framing.value_or(frame.framing) : frame.framing;
  std::optional<Refusal> refusal = link::unwrap(framing, frame.bytes, packet_length_, envelope);
  if (sender.setting == nullptr && settings_.refuses_unlisted_senders)
    return Refusal{Outcome::not_permitted,
                   "the sender has no [[sender]] entry, and input.only_listed_senders is set"};
  // A datagram cannot speak for another sender.
  if (envelope.carrier == link::Carrier::udp)
    return Refusal{Outcome::ignored, "not V2X or SEND: UDP inside a datagram"};
  return refusal;
}

/// The flight's scheme stays absent for any refusal but `unsigned`.
std::optional<Refusal> Pipeline::choose_scheme(Flight& flight, const Frame& frame,
                                               std::optional<Refusal> refusal) {
  link::Envelope& envelope = flight.envelope;
  if (refusal && refusal->outcome == Outcome::ignored) {
    // A guess at a datagram's form must not hide signed data.
    const bool is_guess =
        frame.framing == link::Framing::automatic && !link::is_commsignia_transmission(frame.bytes);
    return is_guess && link::find_signed_data(frame.bytes) ? link::unknown_start(frame.bytes) : refusal;
  }
  const bool has_content = !refusal || refusal->outcome == Outcome::not_signed;
  const std::optional<uint8_t> place = has_content ? scheme_by_selector_[envelope.selector()] : std::nullopt;
  if (place && !sources_[frame.source].enabled_schemes[*place])
    return Refusal{Outcome::ignored, format_detail("{} {}", schemes_[*place].name, switched_off)};
  if (!frame.damage.empty())
    return Refusal{frame.framing == link::Framing::unknown ? Outcome::unsupported : Outcome::malformed,
                   frame.damage};
  if (!has_content) return refusal;
  if (frame.bytes.size() > limits::frame_bytes)
    return Refusal{Outcome::unsupported,
                   format_detail("the frame is longer than {} bytes", limits::frame_bytes)};
  if (!place && envelope.carrier == link::Carrier::none) return link::unknown_start(envelope.content);
  if (!place) {
    return Refusal{Outcome::unsupported,
                   format_detail("the packet starts with {:#04x}, which is no known security header",
                                 envelope.selector())};
  }
  // Copy the content, because the source is about to reuse its buffer.
  flight.content.assign(envelope.content.begin(), envelope.content.end());
  envelope.content = flight.content;
  flight.scheme = place;
  return refusal;
}

/// Settles a frame that has found no room.
void Pipeline::turn_away(Flight& flight) {
  is_turning_away_ = true;
  read(flight);
  admit(std::array{&flight});
  count_scheme(flight);
  picks_ = {{&flight, flight.progress.partition}};
  settle_picks();
  is_turning_away_ = false;
  deliver(flight, settings_.workers.clock());
}

}  // namespace v2xauth::pipeline
