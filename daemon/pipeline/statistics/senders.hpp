#pragma once

#include <memory>

#include "base/limits.hpp"
#include "base/memory/lru_map.hpp"
#include "base/memory/salted_hash.hpp"
#include "link/geography/countries.hpp"
#include "pipeline/statistics/activity.hpp"
#include "pipeline/statistics/statistics.hpp"

namespace v2xauth::pipeline {

/// What the operator has said of a sender in [[sender]].
struct SenderSetting {
  std::string name;
  /// Set if the sender has a position.
  std::optional<link::Site> site;
  /// These two take the place of the input's.
  std::optional<link::Framing> framing;
  std::optional<Microseconds> clock_offset;

  bool operator==(const SenderSetting&) const = default;
};
using SenderSettings = std::map<IpAddress, SenderSetting>;

constexpr size_t longest_endpoint_text = sizeof "[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff]:65535";

/// An address from which datagrams come, which is usually a roadside unit.
struct Sender {
  /// Null unless the sender is listed.
  const SenderSetting* setting = nullptr;
  /// No other sender or input has had this number. It is 0 for the one that stands for all others.
  uint32_t number = 0;
  /// The source of the latest datagram, and its text, which is slow to make.
  Endpoint latest;
  std::array<char, longest_endpoint_text> latest_text{};
  uint8_t latest_text_size = 0;
  Activity activity;
  Counters counters;

  std::string address_text() const { return number == 0 ? "other" : latest.address.text(); }
  std::string_view name() const { return setting != nullptr ? setting->name : std::string_view(); }
};

/// The senders that have been heard or are listed. Anyone can make up source addresses, so an unlisted sender
/// keeps its place in a full table only if it has passed on a genuine message.
class Senders {
 public:
  /// No frame may be in flight.
  void set_listed(SenderSettings listed);
  /// The sender stays in its place for as long as it has a frame in flight.
  Sender& of(const Endpoint& source);
  /// Asks for the memory that of() will need, since a thousand senders do not stay in the cache.
  void expect(const IpAddress& address) const;
  /// Stands for an address in the scheduler, even if it has no place here.
  uint32_t hash_of(const IpAddress& address) const { return static_cast<uint32_t>(hash_(address)); }
  uint32_t next_number() { return ++last_number_; }
  /// Adds the counts of an unlisted sender without frames in flight to those of "other", and frees its place.
  void forget(const Sender& sender);

  /// In order of number, and then "other" if it has had a frame.
  std::vector<const Sender*> all() const;

 private:
  struct AddressHash {
    SaltedHash mix;
    size_t operator()(const IpAddress& address) const {
      return mix(mix(big_endian(ByteView(address.bytes).first(8))) ^
                 big_endian(ByteView(address.bytes).last(8)));
    }
  };

  Sender& add(const IpAddress& address);
  bool make_room();

  SenderSettings listed_;
  std::vector<std::unique_ptr<Sender>> senders_;
  LruMap<IpAddress, Sender*, AddressHash> by_address_{SIZE_MAX};
  AddressHash hash_;
  Sender others_;
  uint32_t last_number_ = 0;
  size_t next_to_examine_ = 0;
};

/// What can be wrong with a sender, the worst first.
enum class Trouble : uint8_t { silent, not_signed, clock, refused };

struct Diagnosis {
  Trouble trouble;
  /// Completes a sentence that starts with the sender's name.
  std::string text;
};

std::string_view name_of(Trouble trouble);
inline constexpr std::array troubles = {Trouble::silent, Trouble::not_signed, Trouble::clock,
                                        Trouble::refused};

/// Judges a sender that is not silent by the outcomes of some period.
std::optional<Diagnosis> diagnose(const Sender& sender, const Outcomes& outcomes);

}  // namespace v2xauth::pipeline
