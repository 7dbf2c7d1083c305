#include "app/reload/setup.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "app/config/config_file.hpp"
#include "app/state/state_keeper.hpp"
#include "crypto/hash/hash.hpp"
#include "io/socket/listening_socket.hpp"

namespace v2xauth::app {
namespace {

/// Throws Error if a group's updates could not be written to the file that the operator has named.
void require_room_for_updates(const keyed::KeySetting& key) {
  if (key.update_file.empty()) return;
  const std::filesystem::path directory = absolute(key.update_file).parent_path();
  if (access(directory.c_str(), W_OK) != 0)
    throw_errno("set update_file to a place where key updates can be kept; cannot write in " +
                directory.string());
}

class SetupReader {
 public:
  SetupReader(const ConfigFlags& flags, const Running* running)
      : running_(running), setup_{.config = load_config(flags, mistakes_)} {}

  Setup read() {
    check_sockets();
    check_senders();
    const bool wants_to_sign = !config_.sign.socket.empty();
    if (running_ != nullptr) keep_to(running_->config);
    warn_of_unknown_sources("clock offset", config_.clock_offsets);
    warn_of_unknown_sources("SEND switch", config_.takes_neighbor_discovery);
    read_trust();
    read_keys();
    // Removing sign.socket from the file ends signing at once, though the socket stays until a restart.
    if (wants_to_sign && !config_.sign.socket.empty()) read_signers();
    if (!mistakes_.empty()) throw ConfigErrors(std::move(mistakes_));
    return std::move(setup_);
  }

 private:
  /// Calls `use`, and notes any Error as a mistake in the line that has `value`. Returns true on success.
  template <class Use>
  bool attempt(const std::string& value, const Use& use) {
    try {
      use();
      return true;
    } catch (const Error& error) {
      mistakes_.push_back(config_.places.of(value) + error.what());
      return false;
    }
  }

  void check_senders() {
    if (config_.only_listed_senders && config_.senders.empty())
      mistakes_.emplace_back("input.only_listed_senders is set, but there is no [[sender]]");
    for (const io::ForwardSetting& forward : config_.forwards) {
      for (const std::string& name : forward.filter.names) {
        const auto has_the_name = [&](const auto& entry) { return entry.second.name == name; };
        if (std::ranges::none_of(config_.senders, has_the_name) &&
            std::ranges::count(config_.inputs.at("interfaces"), name) == 0)
          mistakes_.push_back(fmt::format("{}\"{}\" is no IP address, no [[sender]]'s name and no interface",
                                          config_.places.of(name), name));
      }
    }
  }

  void check_sockets() {
    const std::string& sign = config_.sign.socket;
    const std::string control =
        config_.control.socket.empty() ? control_socket_beside(config_.socket) : config_.control.socket;
    if (control == config_.socket)
      mistakes_.emplace_back("the control socket must differ from the socket for records");
    attempt(config_.control.group, [&] { io::access_for_group(config_.control.group); });
    if (sign.empty()) {
      if (!config_.signers.empty())
        setup_.warnings.emplace_back("the [[signer]] entries are not used, since sign.socket is not set");
      return;
    }
    attempt(config_.sign.group, [&] { io::access_for_group(config_.sign.group); });
    attempt(sign, [&] {
      if (config_.signers.empty()) throw Error("sign.socket is set, but there is no [[signer]] to sign with");
      if (sign == config_.socket || sign == control)
        throw Error("sign.socket must differ from the socket for records, and from the control socket");
    });
  }

  void keep_to(const Config& running) {
    for (const std::string& name : keep_start_up_settings(config_, running))
      setup_.warnings.push_back(fmt::format("the change of {} takes a restart", name));
    const auto is_new = [&](const std::string& name) {
      return std::ranges::count(running.inputs.at("interfaces"), name) == 0;
    };
    if (running.neighbours.are_installed && std::ranges::any_of(config_.inputs.at("interfaces"), is_new))
      setup_.warnings.emplace_back("installing neighbours on a new interface takes a restart");
  }

  template <class Settings>
  void warn_of_unknown_sources(std::string_view what, const Settings& by_source) {
    for (const auto& [name, setting] : by_source) {
      if (name.empty() || std::ranges::count(io::names_of(config_.inputs), name) > 0) continue;
      setup_.warnings.push_back(fmt::format(
          "the {} for \"{}\" is not used: name an interface, or udp: and an address as it is given", what,
          name));
    }
  }

  void read_trust() {
    setup_.trust_stamp = stamp_of(watched_directories(config_));
    attempt(config_.trust_directory, [&] {
      setup_.trust = load_trust(
          config_, running_ != nullptr ? running_->trust : remembered_trust(config_, setup_.warnings));
    });
    setup_.warnings.insert(setup_.warnings.end(), setup_.trust.warnings.begin(), setup_.trust.warnings.end());
    if (setup_.trust.has_regions && config_.policy.site == link::Site())
      setup_.warnings.emplace_back(unknown_site);
  }

  void read_keys() {
    for (const keyed::KeySetting& key : config_.keys) {
      // An entry without a file has already been reported as a mistake.
      if (key.file.empty() || !attempt(key.file, [&] { setup_.keys.add(key); })) continue;
      if (key.update_psid) attempt(key.file, [&] { require_room_for_updates(key); });
    }
    attempt({}, [&] { restore_key_updates(config_, setup_.keys, setup_.warnings); });
  }

  void read_signers() {
    const Signers none;
    for (const SignerSetting& signer : config_.signers) {
      if (signer.files.key.empty()) continue;
      attempt(signer.files.key, [&] {
        setup_.signers.add(signer, config_, setup_.keys, setup_.trust,
                           running_ != nullptr ? running_->signers : none, setup_.warnings);
      });
    }
  }

  const Running* running_;
  std::vector<std::string> mistakes_;
  Setup setup_;
  Config& config_ = setup_.config;
};

}  // namespace

Setup read_setup(const ConfigFlags& flags, const Running* running) {
  return SetupReader(flags, running).read();
}

std::vector<std::filesystem::path> watched_directories(const Config& config) {
  std::vector<std::filesystem::path> directories;
  if (config.watches_trust && !config.trust_directory.empty()) directories.push_back(config.trust_directory);
  for (const SignerSetting& signer : config.signers) {
    if (signer.is_directory && !config.sign.socket.empty()) directories.push_back(signer.files.key);
  }
  return directories;
}

Bytes32 stamp_of(const std::vector<std::filesystem::path>& directories) {
  Bytes stamps;
  for (const std::filesystem::path& directory : directories)
    append(stamps, trust::directory_stamp(directory));
  return crypto::sha256(stamps);
}

void require_input(const Config& config) {
  if (!io::names_of(config.inputs).empty()) return;
  throw Error("there is no input: give --interface NAME or --udp ADDRESS:PORT, or set one under [input]");
}

}  // namespace v2xauth::app
