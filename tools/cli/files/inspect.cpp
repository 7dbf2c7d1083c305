#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/log.hpp"
#include "link/recogniser.hpp"
#include "schemes/dot2/trust/lists/managers.hpp"
#include "schemes/dot2/trust/message_rules.hpp"
#include "schemes/keyed/key_files.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/files/explanation.hpp"
#include "tools/cli/files/file_run.hpp"
#include "tools/cli/trust/trust_view.hpp"
#include "tools/traffic/packet_length.hpp"
#include "verifier/verifier.hpp"

namespace v2xauth::cli {
namespace {

/// A file in memory, under a path.
class MemoryFile {
 public:
  explicit MemoryFile(ByteView content) : file_(memfd_create("v2xauth", MFD_CLOEXEC)) {
    if (!file_ || write(file_.get(), content.data(), content.size()) != static_cast<ssize_t>(content.size()))
      throw_errno("cannot hold the input");
    fchmod(file_.get(), 0600);  // The content may be a key.
  }
  std::string path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  FileDescriptor file_;
};

bool can_only_be_frames(const std::string& path) {
  std::error_code missing;
  return io::is_capture(path) || std::filesystem::file_size(path, missing) > limits::trust_file_bytes;
}

class Inspector {
 public:
  explicit Inspector(const InspectOptions& options)
      : options_(options),
        config_(app::load_config(options.config)),
        trust_(read_trust(config_, io::log::write)) {}

  /// Returns whether everything in the file passes.
  bool inspect(const std::string& path) {
    if (can_only_be_frames(path)) return inspect_frames(path);
    const trust::TrustFile file = verifier::read_trust_file(path);
    const ByteView bytes = *file.bytes;
    const bool starts_like_certificate =
        bytes.size() > 1 && (bytes[0] == 0 || bytes[0] == 0x80 || (bytes[0] == 2 && bytes[1] <= 1)) &&
        !link::looks_like_frame(bytes, packet_length);
    if (file.has_certificates() || file.has_lists() || !file.remark.empty() || starts_like_certificate ||
        trust::starts_like_der(bytes) || file.problem == trust::holds_private_key)
      return inspect_trust(file);
    return inspect_frames(path);
  }

 private:
  bool inspect_trust(const trust::TrustFile& file) {
    // One of the file's certificates may be another's issuer.
    std::vector<dot2::CertificatePtr> certificates;
    for (const dot2::wire::Certificate& certificate :
         trust::of_type<dot2::wire::Certificate>(file.certificates))
      certificates.push_back(store().remember(certificate));
    for (const dot2::CertificatePtr& certificate : certificates) {
      const std::optional<Refusal> refusal = check_certificate(certificate);
      conclude(explain_chain(*certificate, store()), refusal,
               refusal ? "" : "the chain holds" + reservation(*certificate));
    }
    for (const dot2::SignedList& list : trust::of_type<dot2::SignedList>(file.lists)) {
      dot2::CertificatePtr signer;
      dot2::RevocationScope scope;
      const std::optional<Refusal> refusal = checker_.check_list(list, signer, scope);
      conclude(explain_list(list) + (signer ? explain_chain(*signer, store()) : ""), refusal,
               "the list can be applied");
    }
    for (const dot2::ManagerLink& link : trust::of_type<dot2::ManagerLink>(file.lists)) {
      dot2::CertificatePtr signer;
      const std::optional<Refusal> refusal = dot2::check_link(link, checker_, signer);
      conclude(explain_list(link) + (signer ? explain_chain(*signer, store()) : ""), refusal,
               "the link can be followed");
    }
    for (const dot2::ElectorsList& list : trust::of_type<dot2::ElectorsList>(file.lists))
      inspect_electors_list(list);
    inspect_x509(file);
    if (!file.remark.empty() && file.problem.empty())
      conclude(explain_status_file(*file.bytes), std::nullopt, file.remark);
    if (!file.problem.empty()) conclude("", Refusal{Outcome::malformed, Detail(file.problem)}, "");
    return all_pass_;
  }

  void inspect_electors_list(const dot2::ElectorsList& list) {
    const std::optional<Refusal> refusal = TrustView(config_.trust_directory).check_electors_list(list);
    // The rest of a provider's file is of use without the list that it encloses.
    if (refusal && list.is_enclosed)
      return conclude(explain_list(list), std::nullopt,
                      "the list makes no anchors: " + std::string(refusal->detail));
    conclude(explain_list(list), refusal, "the list can be applied");
  }

  /// The file's certificates count as overheard, so that none becomes an anchor.
  void inspect_x509(const trust::TrustFile& file) {
    send::RouterPaths& routers = trust_->stores().routers;
    for (const send::x509::Certificate& certificate :
         trust::of_type<send::x509::Certificate>(file.certificates))
      routers.remember(certificate);
    for (const send::x509::Certificate& certificate :
         trust::of_type<send::x509::Certificate>(file.certificates)) {
      send::x509::Chain chain;
      std::optional<Refusal> refusal = routers.find_path(certificate, chain);
      const send::x509::Validity validity = send::x509::validity_of(chain);
      const WallTime time = config_.send.path_time.value_or(present());
      if (!refusal && (time < validity.from || time > validity.until))
        refusal = {Outcome::outside_validity,
                   Detail("the chain holds, but is not valid at ") += to_iso8601(time)};
      conclude(explain_chain(chain), refusal, "the chain holds");
    }
    for (const send::x509::RevocationList& list : trust::of_type<send::x509::RevocationList>(file.lists)) {
      const Refusal unsigned_list{Outcome::unknown_issuer,
                                  "no certificate in the trust directory has signed it"};
      conclude("X.509 revocation list\n",
               routers.signer_of(list) ? std::nullopt : std::optional(unsigned_list),
               "the list can be applied");
    }
  }

  WallTime present() const {
    return config_.clock && config_.clock->kind == JudgingClock::Kind::fixed ? config_.clock->fixed_time
                                                                             : wall_now();
  }

  static std::string reservation(dot2::Certificate& certificate) {
    if (certificate.fields().implicit)
      return ", but only a good signature can show that an implicit certificate is real";
    const std::optional<Refusal>& refusal = dot2::check_signing_permissions(dot2::Chain(certificate));
    return refusal ? ", but it may only issue certificates, and sign nothing else: " +
                         std::string(refusal->detail)
                   : "";
  }

  std::optional<Refusal> check_certificate(const dot2::CertificatePtr& certificate) {
    if (auto refusal = checker_.check_chain(certificate)) return refusal;
    const dot2::Chain chain(*certificate);
    if (auto refusal = dot2::check_still_anchored(chain, present())) return refusal;
    if (auto refusal =
            certificate->fields().issuing.empty() ? dot2::check_signing_permissions(chain) : std::nullopt)
      return refusal;
    if (auto refusal = store().revocations().check(chain, true)) return refusal;
    if (certificate->fields().validity.contains(link::to_its_time(present()))) return std::nullopt;
    return Refusal{Outcome::outside_validity,
                   Detail("the chain holds, but the certificate is not valid at ") += to_iso8601(present())};
  }

  /// The frames before the one that is asked for are judged too, since they may hold its certificate.
  bool inspect_frames(const std::string& path) {
    const auto file = io::open_frame_file(path, packet_length,
                                          {.name = input_name(options_.file), .field = options_.field});
    verifier::Verifier verifier(settings_for(config_, *file), trust_, io::log::write);
    pipeline::Pipeline& pipeline = verifier.pipeline();
    RecordCallback sink([&](const scheme::Record& record) {
      if (options_.frame && record.frame != options_.frame) return;
      const bool passes = record.outcome == Outcome::verified || record.outcome == Outcome::ignored;
      conclude(explain_frame(record) +
                   (record.certificate != nullptr
                        ? explain_chain(static_cast<const dot2::Certificate&>(*record.certificate), store())
                        : ""),
               passes ? std::nullopt : std::optional(Refusal{record.outcome, record.detail}),
               name_of(record.outcome));
    });
    pipeline.add_sink(sink);
    uint64_t frames = 0;
    const std::optional<std::string> broken_off =
        feed(*file, pipeline, [&](const link::Frame&) { return ++frames != options_.frame; });
    pipeline.drain();
    if (broken_off) throw Error(*broken_off);
    if (frames < options_.frame.value_or(1))
      throw Error(fmt::format("{} has only {}", file->name(), counted(frames, "frame")));
    return all_pass_;
  }

  void conclude(const std::string& explanation, const std::optional<Refusal>& refusal,
                std::string_view success) {
    all_pass_ = all_pass_ && !refusal;
    print(fmt::format("{}{}Result: {}\n", std::exchange(separator_, "\n"), explanation,
                      refusal ? fmt::format("{}: {}", name_of(refusal->outcome), printable(refusal->detail))
                              : std::string(success)));
  }

  dot2::CertificateStore& store() { return trust_->stores().store; }

  const InspectOptions& options_;
  app::Config config_;
  std::shared_ptr<verifier::Trust> trust_;
  dot2::OfflineChecker checker_{trust_->stores().store};
  bool all_pass_ = true;
  const char* separator_ = "";
};

}  // namespace

int inspect(const InspectOptions& options) {
  const std::string path = options.file == "-" ? "/dev/stdin" : options.file;
  // The input is read more than once, so a pipe is first copied to memory.
  std::optional<MemoryFile> copy;
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing))
    copy.emplace(read_file(path, limits::trust_file_bytes));
  const std::string file = copy ? copy->path() : path;
  if (!can_only_be_frames(file) && keyed::is_key_text(read_secret_text(file, limits::trust_file_bytes))) {
    print(explain_key(keyed::read_key_file(file)));
    return 0;
  }
  return Inspector(options).inspect(file) ? 0 : 1;
}

}  // namespace v2xauth::cli
