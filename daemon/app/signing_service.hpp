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
  /// Keyed by the key file's stamp. A reload reuses these signers, whose tables and tokens are slow to make.
  std::map<std::string, std::shared_ptr<scheme::Signer>> precomputed;
};

/// Throws an Error that names the file if it cannot sign for its PSIDs. If `ring` has the same hash-chain
/// group, the signer follows the key updates that the ring receives.
void add_signer(Signers& signers, const SignerSetting& setting, const SigningSettings& sign,
                keyed::KeyRing& ring, const Signers& earlier);

/// Signs for the clients of a socket, on a thread of its own so that verification never waits for signing.
class SigningService : Pinned {
 public:
  SigningService(const Config& config, Signers signers);

  /// No request after this call is signed with the old signers.
  void replace(Signers signers);

 private:
  void take_replacement();
  void serve(const std::stop_token& stop);
  /// Does one step of the signers' precomputation. Returns false when none is left.
  bool prepare_more();
  void answer(io::ClientConnection& client, const v1::Request& request);
  Bytes sign(const v1::Sign& request);

  std::string socket_;
  Signers signers_;
  bool is_preparing_ = false;
  io::EventLoop loop_;
  io::ClientPool pool_;
  std::mutex mutex_;
  std::optional<Signers> replacement_;
  std::jthread thread_;
};

}  // namespace v2xauth::app
