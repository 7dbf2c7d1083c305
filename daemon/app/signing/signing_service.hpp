#pragma once

#include <mutex>
#include <thread>

#include "app/signing/signers.hpp"
#include "io/socket/client_pool.hpp"

namespace v2xauth::app {

/// Signs for the clients of a socket, on a thread of its own so that verification never waits for signing.
class SigningService : Pinned {
 public:
  SigningService(const Config& config, const Signers& signers);

  /// No request after this call is signed with the old signers.
  void replace(const Signers& signers);

  uint64_t signed_messages() const { return signed_; }
  uint64_t refused_messages() const { return refused_; }

 private:
  using Stations = std::map<std::string, scheme::PoolMembers>;

  void take_replacement();
  void serve(const std::stop_token& stop);
  /// Does one step of the signers' precomputation. Returns false when none is left.
  bool prepare_more();
  void answer(io::ClientConnection& client, const v1::Request& request);
  /// `name` is a station's, or a certificate's HashedId8 in hex, which is then put in `id`.
  scheme::SignerPool& pool_for(const std::string& name, std::string& id);
  void sign(const v1::Sign& request, v1::Signed& reply);
  void change_pseudonym(const v1::ChangePseudonym& request, v1::Pseudonym& reply);

  std::string socket_;
  std::map<std::string, scheme::SignerPool> stations_;
  bool is_preparing_ = false;
  std::atomic<uint64_t> signed_ = 0;
  std::atomic<uint64_t> refused_ = 0;
  io::log::RateLimited refusal_log_;
  io::EventLoop loop_;
  io::ClientPool clients_;
  std::mutex mutex_;
  std::optional<Stations> replacement_;
  std::jthread thread_;
};

}  // namespace v2xauth::app
