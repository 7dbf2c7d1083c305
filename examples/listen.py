"""Prints the PSID and payload of each verified message. It needs only protobuf:

protoc --experimental_allow_proto3_optional --python_out=. -I../proto v2xauth.proto
python3 listen.py /run/v2xauth/v2xauthd.sock 36 37
"""

import socket
import sys
import time

from v2xauth_pb2 import OUTCOME_VERIFIED, Reply, Request


def listen(path: str, psids: list[int]) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as daemon:
        daemon.connect(path)
        daemon.send(Request(version=1, subscribe={"psids": psids}).SerializeToString())
        late = missed = 0
        # A shorter buffer would lose the rest of a packet.
        while packet := daemon.recv(65536):
            reply = Reply.FromString(packet)
            if reply.error:
                sys.exit(f"the daemon refused: {reply.error}")
            # A record can grow old in the socket, while this program is stalled.
            is_late = reply.HasField("record") and time.time() * 1e6 > reply.record.deadline
            late += is_late
            if reply.missed + late > missed:
                missed = reply.missed + late
                print(f"missed {missed} so far", file=sys.stderr)
            if reply.record.outcome == OUTCOME_VERIFIED and not is_late:
                print(reply.record.psid, reply.record.payload.hex(), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: listen.py SOCKET [PSID]...")
    listen(sys.argv[1], [int(psid) for psid in sys.argv[2:]])
