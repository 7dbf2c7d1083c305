#include <unistd.h>

#include "app/signing/token_key.hpp"
#include "base/error.hpp"
#include "io/log.hpp"
#include "io/socket/daemon_client.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/flag_values.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/files/message_reader.hpp"
#include "verifier/backends.hpp"
#include "verifier/schemes.hpp"

namespace v2xauth::cli {
namespace {

/// A message with every field set but its payload.
scheme::Message pattern_for(const SignOptions& options) {
  scheme::Message message{.psid = psid_flag("--psid", options.psid),
                          .has_headers = options.has_headers,
                          .radius = options.radius,
                          .attaches_certificate = options.attach_certificate};
  if (options.time) message.time = time_flag("--time", options.time);
  if (options.expiry) message.expiry = time_flag("--expiry", options.expiry);
  if (!options.content.empty())
    message.content_check =
        scheme::named<scheme::ContentCheck>(options.content).value_or(scheme::ContentCheck::none);
  if (options.location.empty()) return message;
  const std::vector<double> numbers =
      numbers_flag("--location", options.location, "LAT,LON or LAT,LON,METRES", 2, 3);
  message.position = positions_flag("--location", std::span(numbers).first(2))[0];
  if (numbers.size() == 3) message.elevation = numbers[2];
  return message;
}

void print_packet(const SignOptions& options, ByteView packet) {
  options.binary ? print(as_text(packet)) : print(to_hex(packet) + '\n');
}

void read_all(const SignOptions& options, const MessageReader& reader, bool is_structured) {
  const MessageForm form = options.hex                      ? MessageForm::hex
                           : options.lines || is_structured ? MessageForm::lines
                                                            : MessageForm::whole;
  for (const std::string& file : options.files) reader.read(file, form);
}

void sign_here(const SignOptions& options) {
  scheme::Message pattern = pattern_for(options);
  const auto signer =
      verifier::open_signer({options.key, options.certificate, options.updates},
                            {.device = verifier::signing_device(options.gpu), .warn = io::log::warning},
                            {.open_token = app::open_token_key, .warn = io::log::warning});
  if (options.gpu != "none" && !signer->precomputes())
    throw Error("--gpu is for Rapid keys, and for --detached");
  signer->check_psid(pattern.psid);
  std::vector<Bytes> payloads;
  const auto sign_waiting = [&] {
    const std::vector<Bytes> waiting = std::exchange(payloads, {});
    // The messages of a batch are timestamped together, so a batch must not take long.
    const size_t batch = options.gpu == "none" ? 1 : 4096;
    for (size_t first = 0; first < waiting.size(); first += batch) {
      std::vector<scheme::Message> messages(std::min(batch, waiting.size() - first), pattern);
      for (size_t i = 0; i < messages.size(); ++i) messages[i].payload = waiting[first + i];
      for (const Bytes& packet : signer->sign(messages)) print_packet(options, packet);
    }
  };
  const auto take = [&](Bytes payload) {
    scheme::Message message = pattern;
    message.payload = payload;
    signer->check(message);
    payloads.push_back(std::move(payload));
  };
  try {
    read_all(options, {take, sign_waiting}, signer->takes_text());
  } catch (const Error&) {
    sign_waiting();
    throw;
  }
  sign_waiting();
}

void sign_in_daemon(const SignOptions& options) {
  const scheme::Message pattern = pattern_for(options);
  v1::Sign request;
  request.set_psid(pattern.psid);
  request.set_has_headers(pattern.has_headers);
  request.set_signer(options.signer);
  request.set_radius_m(pattern.radius);
  request.set_attach_certificate(pattern.attaches_certificate);
  request.set_elevation_dm(static_cast<int32_t>(std::lround(10 * std::clamp(pattern.elevation, -1e6, 1e6))));
  if (pattern.expiry) request.set_expiry_time(pattern.expiry->time_since_epoch().count());
  if (pattern.position) {
    request.set_latitude(pattern.position->latitude);
    request.set_longitude(pattern.position->longitude);
  }
  io::DaemonClient daemon(options.socket, io::DaemonClient::start_up_patience);
  const auto take = [&](const Bytes& payload) {
    request.set_payload(std::string(as_text(payload)));
    print_packet(options, daemon.sign(request));
  };
  read_all(options, {take, [] {}}, false);
}

void change_pseudonym(const SignOptions& options) {
  v1::ChangePseudonym request;
  request.set_step(options.pseudonym == "prepare"  ? v1::ChangePseudonym::STEP_PREPARE
                   : options.pseudonym == "commit" ? v1::ChangePseudonym::STEP_COMMIT
                                                   : v1::ChangePseudonym::STEP_ABORT);
  request.set_psid(psid_flag("--psid", options.psid));
  request.set_signer(options.signer);
  const Bytes id =
      io::DaemonClient(options.socket, io::DaemonClient::start_up_patience).change_pseudonym(request);
  if (!id.empty()) print(to_hex(id) + '\n');
}

}  // namespace

int sign(const SignOptions& options) {
  if (options.key.empty() == options.socket.empty())
    throw Error("sign needs either --key FILE or --socket PATH");
  if (options.binary && isatty(STDOUT_FILENO) != 0)
    throw Error("--binary is not for a terminal; send it to a file");
  if (options.detached) {
    sign_detached(options);
  } else if (!options.pseudonym.empty()) {
    change_pseudonym(options);
  } else {
    options.socket.empty() ? sign_here(options) : sign_in_daemon(options);
  }
  return 0;
}

}  // namespace v2xauth::cli
