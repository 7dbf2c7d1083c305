/// libv2xauth verifies and signs V2X and SEND messages. docs/reference/library.md is its manual.
///
/// A function that can fail returns an error, which the caller frees, or NULL for success. A bad frame is no
/// error: it gets an outcome. Handles share nothing, and each is for one thread at a time. Every _free
/// function takes NULL. Times are microseconds since 1970-01-01 UTC, without leap seconds.
///
/// Later releases only add functions, constants, and fields at the ends of structures.
#ifndef V2XAUTH_H
#define V2XAUTH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define V2XAUTH_API __attribute__((visibility("default")))
#define V2XAUTH_CHECKED __attribute__((visibility("default"), warn_unused_result))

/// As an argument, the system clock. In a record, a number or time that does not apply.
#define V2XAUTH_NOW INT64_MIN
#define V2XAUTH_ABSENT INT64_MIN

typedef struct v2xauth_error v2xauth_error;
typedef struct v2xauth_options v2xauth_options;
typedef struct v2xauth_verifier v2xauth_verifier;
typedef struct v2xauth_records v2xauth_records;
typedef struct v2xauth_signer v2xauth_signer;

typedef struct v2xauth_bytes {
  const uint8_t* data;
  size_t size;
} v2xauth_bytes;

/// The numbers are those of the socket protocol. Act only on V2XAUTH_VERIFIED, since others may be added.
enum {
  V2XAUTH_IGNORED = 1,
  V2XAUTH_MALFORMED = 2,
  V2XAUTH_UNSUPPORTED = 3,
  V2XAUTH_UNSIGNED = 4,
  V2XAUTH_BAD_ADDRESS = 5,
  V2XAUTH_UNKNOWN_SIGNER = 6,
  V2XAUTH_UNKNOWN_ISSUER = 7,
  V2XAUTH_BAD_CERTIFICATE = 8,
  V2XAUTH_REVOKED = 9,
  V2XAUTH_OUTSIDE_VALIDITY = 10,
  V2XAUTH_NOT_PERMITTED = 11,
  V2XAUTH_OUTSIDE_REGION = 12,
  V2XAUTH_STALE = 13,
  V2XAUTH_FUTURE = 14,
  V2XAUTH_DUPLICATE = 15,
  V2XAUTH_BAD_SIGNATURE = 16,
  V2XAUTH_VERIFIED = 17,
  V2XAUTH_EXPIRED = 18,
  V2XAUTH_OVERLOAD = 19,
  V2XAUTH_SKIPPED = 20
};

/// What a frame starts with.
enum {
  /// The first bytes choose the framing, as they do for a UDP datagram.
  V2XAUTH_FRAMING_AUTO = 0,
  /// A signed packet with nothing around it.
  V2XAUTH_FRAMING_BARE = 1,
  V2XAUTH_FRAMING_WSMP = 2,
  V2XAUTH_FRAMING_GEONETWORKING = 3,
  V2XAUTH_FRAMING_ETHERNET = 4,
  V2XAUTH_FRAMING_COMMSIGNIA = 5,
  V2XAUTH_FRAMING_IEEE802_11 = 6,
  V2XAUTH_FRAMING_RADIOTAP = 7,
  V2XAUTH_FRAMING_LINUX_COOKED = 8,
  V2XAUTH_FRAMING_LINUX_COOKED_V2 = 9,
  V2XAUTH_FRAMING_EXPORTED_PDU = 10,
  /// Any other link type of a capture. Such a frame is never verified.
  V2XAUTH_FRAMING_UNKNOWN = 11,
  V2XAUTH_FRAMING_PPI = 12,
  V2XAUTH_FRAMING_LOOPBACK = 13,
  V2XAUTH_FRAMING_IP = 14,
  V2XAUTH_FRAMING_TZSP = 15
};

V2XAUTH_API const char* v2xauth_version(void);
/// Such as "bad_signature". NULL for a number that is no outcome.
V2XAUTH_API const char* v2xauth_outcome_name(int32_t outcome);

/// The cause, in UTF-8. The text lasts as long as the error.
V2XAUTH_API const char* v2xauth_error_message(const v2xauth_error* error);
V2XAUTH_API void v2xauth_error_free(v2xauth_error* error);

// Options. The defaults are those of `v2xauth verify`, except that there are no threads and no GPU.

V2XAUTH_CHECKED v2xauth_error* v2xauth_options_new(v2xauth_options** options);
V2XAUTH_API void v2xauth_options_free(v2xauth_options* options);

/// Where the receiver is, for messages that have no position. A country is named as "US" or "840".
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_add_country(v2xauth_options* options, const char* name);
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_set_position(v2xauth_options* options, double latitude,
                                                            double longitude);
/// A key file of Rapid Authentication, a hash chain or DKEMA, and the PSIDs that it may speak for.
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_add_key(v2xauth_options* options, const char* file,
                                                       const uint32_t* psids, size_t count);
/// Lets certificates that hold this PSID replace the chain of a group whose key file has been added.
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_set_update_psid(v2xauth_options* options, const char* file,
                                                               uint32_t psid);
/// Added to the time against which frames are judged.
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_set_clock_offset(v2xauth_options* options,
                                                                int64_t microseconds);
/// How old a PSID's messages may be, and how far ahead of the clock, in microseconds.
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_set_freshness(v2xauth_options* options, uint32_t psid,
                                                             int64_t max_age, int64_t max_ahead);
/// The most that is checked of a PSID's payloads: "ssp", which is the default, "type" or "off".
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_set_content_check(v2xauth_options* options, uint32_t psid,
                                                                 const char* depth);
/// If it is switched off, all Neighbor Discovery is `ignored`.
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_set_send(v2xauth_options* options, bool is_on);
/// Workers that help the caller's thread with large batches. The default is none.
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_set_threads(v2xauth_options* options, size_t threads);
/// "certificates", "signer_tables_mib", "huge_pages", "duplicate_entries" or "duplicate_entries_per_signer",
/// as under [memory] in the daemon's configuration.
V2XAUTH_CHECKED v2xauth_error* v2xauth_options_set_memory(v2xauth_options* options, const char* name,
                                                          size_t value);

// Verifying

/// Reads the key files. `options` may be NULL, and is not needed afterwards. The verifier trusts no
/// certificate yet, and works only in the process that made it.
V2XAUTH_CHECKED v2xauth_error* v2xauth_verifier_new(const v2xauth_options* options,
                                                    v2xauth_verifier** verifier);
V2XAUTH_API void v2xauth_verifier_free(v2xauth_verifier* verifier);

/// Both replace the trusted certificates and lists, and keep the memory of duplicates. After an error, the
/// earlier trust is still in force. A file may hold whatever a file of a trust directory may. `names`, which
/// may be NULL, are for warnings and errors.
V2XAUTH_CHECKED v2xauth_error* v2xauth_verifier_trust_directory(v2xauth_verifier* verifier,
                                                                const char* directory);
V2XAUTH_CHECKED v2xauth_error* v2xauth_verifier_trust_bytes(v2xauth_verifier* verifier,
                                                            const v2xauth_bytes* files,
                                                            const char* const* names, size_t count);
/// Says what is of no use or overdue in the trust that is in force. NULL after the last.
V2XAUTH_API const char* v2xauth_verifier_warning(const v2xauth_verifier* verifier, size_t index);

/// Sets what freshness is judged against: "capture", the default, for the time that is given with a frame;
/// "now"; "message"; or an ISO 8601 time. A recording passes under the last two, so records name them.
V2XAUTH_CHECKED v2xauth_error* v2xauth_verifier_set_clock(v2xauth_verifier* verifier, const char* clock);
/// Some radios put several packets in one datagram. With splitting, each of them gets a record, as in the
/// daemon. By default a frame has just one record, which is of its first packet.
V2XAUTH_CHECKED v2xauth_error* v2xauth_verifier_set_splitting(v2xauth_verifier* verifier, bool is_on);

/// Start from zeros: only `bytes` is needed.
typedef struct v2xauth_frame {
  v2xauth_bytes bytes;
  int32_t framing;
  /// Whether the frame has a time of reception of its own, in place of the batch's.
  bool has_time;
  int64_t time;
  /// If the caller knows the frame to be damaged, the reason. The frame is then never verified.
  const char* damage;
} v2xauth_frame;

/// The fields of `v2xauth verify --json`. Pointers that do not apply are NULL, and numbers V2XAUTH_ABSENT.
/// Unless `outcome` is V2XAUTH_VERIFIED, the rest is only what the frame claims.
typedef struct v2xauth_record {
  int32_t outcome;
  const char* detail;
  const char* scheme;
  const char* signature;
  const char* signer;
  const char* pseudonym;
  const char* issuer;
  const char* missing_issuer;
  int64_t psid;
  int64_t btp_port;
  v2xauth_bytes ssp;
  const char* ssp_kind;
  const char* content;
  v2xauth_bytes payload;
  v2xauth_bytes signed_bytes;
  const char* proves;
  const char* region;
  int64_t generation_time;
  int64_t reception_time;
  const char* clock;

  // Neighbor Discovery only.

  const char* message;
  const char* cga;
  const char* address;
  const char* link_layer_address;
  const char* target;
  const char* destination;
  /// The last is followed by NULL.
  const char* const* prefixes;
  const char* nonce;

  // Where the frame came from.

  /// The frame's place in the batch, from 0.
  size_t frame_index;
  /// The address and port of a datagram inside the frame.
  const char* sender;
  const char* link_address;
  /// In tenths of a microdegree.
  int64_t latitude;
  int64_t longitude;
  int64_t signal_dbm;
  /// 1 if a good signature covers the value, and otherwise 0.
  int32_t link_address_signed;
  int32_t position_signed;
} v2xauth_record;

/// For bindings. `frame_size` is the size of v2xauth_frame as the caller knows it.
V2XAUTH_CHECKED v2xauth_error* v2xauth_verify_sized(v2xauth_verifier* verifier, const v2xauth_frame* frames,
                                                    size_t count, size_t frame_size, int64_t time,
                                                    v2xauth_records** records);

/// Verifies the frames in order, as received at `time`, and makes one record for each, or with splitting
/// one for each packet.
__attribute__((warn_unused_result)) static inline v2xauth_error* v2xauth_verify(v2xauth_verifier* verifier,
                                                                                const v2xauth_frame* frames,
                                                                                size_t count, int64_t time,
                                                                                v2xauth_records** records) {
  return v2xauth_verify_sized(verifier, frames, count, sizeof *frames, time, records);
}

/// NULL after the last. A record lasts until the records are freed, even without its frame or verifier.
V2XAUTH_API const v2xauth_record* v2xauth_records_at(const v2xauth_records* records, size_t index);
V2XAUTH_API void v2xauth_records_free(v2xauth_records* records);

// Signing

/// The key decides the scheme. It may also be a directory of certificates with their keys. `certificate_file`
/// is for IEEE 1609.2, and `update_file` for a hash chain whose updates are not beside its key; otherwise
/// they are NULL. A private key of Rapid Authentication starts one thread, which makes tokens ahead of their
/// use.
V2XAUTH_CHECKED v2xauth_error* v2xauth_signer_new(const char* key_file, const char* certificate_file,
                                                  const char* update_file, v2xauth_signer** signer);
V2XAUTH_API void v2xauth_signer_free(v2xauth_signer* signer);

/// Start from zeros: only `psid` and `payload` are needed.
typedef struct v2xauth_message {
  uint32_t psid;
  v2xauth_bytes payload;
  /// The payload of an ETSI service starts with its GeoNetworking common header already.
  bool has_headers;
  /// For IEEE 1609.2: where the message was generated, in degrees.
  bool has_position;
  double latitude;
  double longitude;
  /// With a position, in metres above the WGS 84 ellipsoid.
  double elevation;
  /// For a service whose profile has an expiry time, such as a TIM. 0 is none.
  int64_t expiry_time;
  /// The circle to which a DENM without headers is broadcast, in metres. 0 is 1,000.
  uint32_t radius;
  /// Attach the certificate even if it is not due, as a BSM with a critical event flag must.
  bool attach_certificate;
  /// The most that is checked of the payload before it is signed: "ssp", which NULL also means, "type" or
  /// "off".
  const char* content_check;
} v2xauth_message;

/// For bindings. `message_size` is the size of v2xauth_message as the caller knows it.
V2XAUTH_CHECKED v2xauth_error* v2xauth_sign_sized(v2xauth_signer* signer, const v2xauth_message* message,
                                                  size_t message_size, int64_t time, v2xauth_bytes* packet);

/// Makes a packet that was generated at `time`. The packet lasts until the next call on this signer.
__attribute__((warn_unused_result)) static inline v2xauth_error* v2xauth_sign(v2xauth_signer* signer,
                                                                              const v2xauth_message* message,
                                                                              int64_t time,
                                                                              v2xauth_bytes* packet) {
  return v2xauth_sign_sized(signer, message, sizeof *message, time, packet);
}

#ifdef __cplusplus
}
#endif

#endif
