#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "app/config/config.hpp"
#include "io/socket/client_pool.hpp"
#include "schemes/keyed/key_ring.hpp"

namespace v2xauth::app {

struct Signers {
  std::map<uint64_t, std::shared_ptr<scheme::Signer>> by_psid;
  /// By the stamp of its file. A reload keeps such a signer, whose table and tokens are slow to make.
  std::map<std::string, std::shared_ptr<scheme::Signer>> precomputed;
};

/// Throws an Error that names the file which cannot sign for its PSIDs. A group that the ring has too follows
/// the updates that it takes.
void add_signer(Signers& signers, const SignerSetting& setting, const SigningSettings& sign,
                keyed::KeyRing& ring, const Signers& earlier);

/// Signs for the clients of a socket. It has a thread of its own, so that verifying never waits for a token.
class SigningService : Pinned {
 public:
  SigningService(const Config& config, Signers signers);

  /// No later request is signed with the old ones.
  void replace(Signers signers);

 private:
  void take_replacement();
  void serve(const std::stop_token& stop);
  /// Returns false when nothing is left to do.
  bool prepare_more();
  void answer(io::ClientConnection& client, const v1::Request& request);
  Bytes sign(const v1::Sign& request);

  std::string socket_;
  Signers signers_;
  bool is_preparing_ = false;
  io::EventLoop loop_;
  io::ClientPool pool_;
  FileDescriptor wake_;
  std::mutex mutex_;
  std::optional<Signers> replacement_;
  std::jthread thread_;
};

}  // namespace v2xauth::app
