#pragma once

#include <cstddef>

/// The fixed limits. The limits that an operator can change are in app/config/config.hpp.
namespace v2xauth::limits {

/// A frame has room for the largest C-V2X packet (8,188 bytes) with its link-layer headers.
constexpr size_t frame_bytes = 8448;
constexpr size_t vlan_tags = 2;
/// The rest of a datagram is one `unsupported` frame.
constexpr size_t packets_in_a_datagram = 16;
/// UDP datagrams in a capture whose fragments are being collected. Beyond this the oldest is given up, and
/// `verify` exits with 1 if it was V2X.
constexpr size_t fragmented_datagrams = 64;
/// The depth of signed data inside signed data.
constexpr size_t nesting = 4;
constexpr size_t certificate_bytes = 2048;
/// Certificates from a signer to its anchor, both included. Real chains have three or four.
constexpr size_t chain_length = 8;
/// A packet needs one signature check for each link of its chain, and one for the message.
constexpr size_t jobs_per_packet = chain_length + 1;
/// Rectangles or corners in a region. IEEE 1609.2 asks for eight.
constexpr size_t region_parts = 64;

/// Revocation lists learned from traffic, in addition to those in the trust directory. Beyond this, one that
/// a full list has replaced gives way, or else the oldest of the authority that has the most.
constexpr size_t heard_revocation_lists = 256;
/// The certificates that one list revokes in one period. Each takes five bytes.
constexpr size_t linkage_values = 50'000'000;
/// Authority certificates learned from traffic that are kept across a restart. The earliest give way.
constexpr size_t heard_authorities = 256;
/// Lists of one kind that stay in force after others have taken their place in a file. The oldest give way.
constexpr size_t replaced_lists_per_file = 256;

/// Signatures on an electors' list. The US has five electors. A list with more cannot be read.
constexpr size_t electors = 64;
/// Trust list managers, their successors included. Further successors are not followed.
constexpr size_t managers = 256;

/// One download of `v2xauth trust update`. Real European lists have 12 kB. Beyond any limit of this group,
/// the update reports a failure.
constexpr size_t european_download_bytes = size_t{1} << 20;
constexpr size_t scms_download_bytes = size_t{32} << 20;
/// All downloads from one address together may take this many times `trust.update_timeout_ms`.
constexpr int timeouts_for_a_server = 4;
constexpr size_t downloads_at_once = 64;
constexpr size_t lists_in_a_download = 256;
constexpr size_t redirects = 5;
/// Changes of manager, or electors' lists, that one update catches up on.
constexpr size_t missed_changes = 16;
/// Half of them may be authorities.
constexpr size_t fetched_files = 4096;

/// Recently received certificates, whatever their packets' outcomes. As many again are kept for the signers
/// of verified messages.
constexpr size_t default_certificates = 8192;
/// Entries in each duplicate memory, and one signer's entries in it.
constexpr size_t default_duplicate_entries = size_t{1} << 21;
constexpr size_t default_duplicate_entries_per_signer = size_t{1} << 17;

/// Router certificates learned from the link: this many with a path to an anchor, and as many without.
/// An expired one gives way, or else the least recently heard. Live, they get a twentieth of one thread's
/// time.
constexpr size_t heard_router_certificates = 256;
/// A router's certificate can have several paths when its issuers have been renewed. The rest are not used.
constexpr size_t paths_per_certificate = 8;
/// Signature options that are tried in one SEND message. Each costs a hash of the key.
constexpr size_t signature_options_tried = 4;
/// SEND addresses whose last timestamp is kept, and solicitations whose nonce is. The least recently heard
/// gives way, and then counts as new.
constexpr size_t send_peers = 16384;
/// The most that send.max_rsa_bits can be.
constexpr size_t rsa_bits = 8192;
/// Entries in the kernel's neighbour table, and 256 more for routers. Anyone on the link can use up the
/// hosts'.
constexpr size_t installed_neighbours = 4096;

constexpr size_t trust_file_bytes = size_t{64} << 20;
constexpr size_t key_file_bytes = size_t{16} << 20;
constexpr size_t config_file_bytes = size_t{1} << 20;
/// Each part of a dotted key is a level of recursion in toml++, which has no limit of its own for them.
constexpr size_t config_file_dots = 8192;
/// A line has room for a whole frame with each byte written as "0xab, ".
constexpr size_t hex_line_bytes = 8 * frame_bytes;

/// Configured keys for verifying. There can be as many signers.
constexpr size_t keys = 256;
/// Certificates in one signer's directory that have not ended. Three years of US pseudonyms are 3,140.
constexpr size_t pooled_certificates = 8192;
/// A payload of this size fits a C-V2X packet with any scheme's overhead.
constexpr size_t signed_payload_bytes = 7680;

constexpr size_t sources = 64;
/// Sending addresses that the scheduler tells apart, in each rank of each input. The others share one place,
/// where a good signature earns a place of its own if a flood is among them.
constexpr size_t scheduled_senders = 64;
/// Sending addresses with statistics of their own, beside those that are listed. As many can be listed.
constexpr size_t senders = 1024;
constexpr size_t forwards = senders;
/// Standing messages for which it is known who has had them. The least recently heard can be delivered again.
constexpr size_t standing_messages = 16384;
/// Momentary messages for which it is known which senders have passed them on, and senders for each. A
/// further copy goes to nobody.
constexpr size_t copied_messages = 65536;
constexpr size_t copies_of_a_message = 8;
/// Refusals of each outcome that subscribers get in a second.
constexpr size_t refusals_a_second = 100;
/// PSIDs without a known service name that get their own counters in the statistics.
constexpr size_t unnamed_psids = 16;
/// Anchors and lists whose expiry times the statistics report, soonest first.
constexpr size_t reported_expiries = 32;
/// Signers are spread over this many partitions, which different threads can work on. A power of two.
constexpr size_t partitions = 16;
constexpr size_t threads = 256;
constexpr size_t devices = 8;
constexpr size_t request_bytes = 4096;
constexpr size_t reply_bytes = 65536;

}  // namespace v2xauth::limits
