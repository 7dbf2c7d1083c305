// Prints the PSID and payload of each verified message. It needs only protobuf:
//
//   protoc --experimental_allow_proto3_optional --cpp_out=. -I../proto v2xauth.proto
//   g++ -I. listen.cpp v2xauth.pb.cc -lprotobuf -o listen
//   ./listen /run/v2xauth/v2xauthd.sock 36 37

#include <sys/socket.h>
#include <sys/un.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "v2xauth.pb.h"

namespace v1 = v2xauth::v1;

int main(int argc, char** argv) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (argc < 2 || std::string(argv[1]).size() >= sizeof address.sun_path) {
    std::cerr << "usage: listen SOCKET [PSID]...\n";
    return 2;
  }
  std::string(argv[1]).copy(address.sun_path, sizeof address.sun_path);

  v1::Request request;
  request.set_version(1);
  v1::Subscribe& subscription = *request.mutable_subscribe();
  for (int i = 2; i < argc; ++i) subscription.add_psids(std::strtoull(argv[i], nullptr, 10));
  const std::string bytes = request.SerializeAsString();

  const int daemon = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  if (connect(daemon, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      send(daemon, bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0) {
    std::perror(argv[1]);
    return 2;
  }

  // A shorter buffer would lose the rest of a packet.
  std::vector<char> packet(65536);
  v1::Reply reply;
  uint64_t late = 0;
  uint64_t missed = 0;
  for (ssize_t length = 0; (length = recv(daemon, packet.data(), packet.size(), 0)) > 0;) {
    if (!reply.ParseFromArray(packet.data(), static_cast<int>(length)) || !reply.error().empty()) {
      std::cerr << "the daemon refused, or speaks another protocol: " << reply.error() << '\n';
      return 2;
    }
    // A record can grow old in the socket, while this program is stalled.
    const std::chrono::microseconds deadline(reply.record().deadline());
    const bool is_late = reply.has_record() && std::chrono::system_clock::now().time_since_epoch() > deadline;
    late += is_late ? 1 : 0;
    if (reply.missed() + late > missed)
      std::cerr << "missed " << (missed = reply.missed() + late) << " so far\n";
    if (reply.record().outcome() != v1::OUTCOME_VERIFIED || is_late) continue;
    std::cout << reply.record().psid() << ' ';
    for (const unsigned char byte : reply.record().payload()) std::printf("%02x", byte);
    std::cout << std::endl;
  }
  return 0;
}
