#pragma once

#include <map>
#include <thread>

#include "app/config.hpp"
#include "io/client_pool.hpp"

namespace v2xauth::app {

using SignersByPsid = std::map<uint64_t, std::shared_ptr<signing::Signer>>;

/// Throws an Error that names the file which cannot sign for its PSIDs. A group that the ring has too follows
/// the updates that it takes.
SignersByPsid open_signers(const Config& config, trust::KeyRing& ring);

/// Signs for the clients of a socket. It has a thread of its own, so that verifying never waits for a token.
class SigningService {
 public:
  SigningService(const Config& config, SignersByPsid signers);
  SigningService(const SigningService&) = delete;
  SigningService& operator=(const SigningService&) = delete;
  ~SigningService();

 private:
  void serve();
  /// Returns false when nothing is left to do.
  bool prepare_more();
  void answer(io::ClientConnection& client, const v1::Request& request);
  Bytes sign(const v1::Sign& request);

  SignersByPsid signers_;
  io::EventLoop loop_;
  io::ClientPool pool_;
  FileDescriptor stop_;
  std::thread thread_;
};

}  // namespace v2xauth::app
