"""Our services under FlexStack's own GeoNetworking router."""

import importlib

from flexstack.geonet.gn_address import MID, GNAddress
from flexstack.geonet.mib import MIB, GnSecurity
from flexstack.geonet.position_vector import LongPositionVector
from flexstack.geonet.router import Router
from flexstack.geonet.service_access_point import (
    Area,
    CommonNH,
    GeoBroadcastHST,
    GNDataRequest,
    HeaderType,
    PacketTransportType,
)
from flexstack.security.security_profiles import SecurityProfile
from flexstack.security.sn_sap import ReportVerify, SNVERIFYRequest

from dot2_packets import cam, denm, with_btp
from library_tools import import_package, not_sanitized
from rig import pki
from signing_tools import make_pki

pytestmark = not_sanitized
import_package()

LATITUDE, LONGITUDE = 487500000, 114300000


def adapter():
    """It is imported late, since a sanitized build has none."""
    return importlib.import_module("v2xauth.flexstack")


class Radio:
    def __init__(self):
        self.packets = []
        self.send = self.packets.append


def make_router(home, number):
    pki(home, f"ticket --out car{number}/0 --issuer aa")
    address = GNAddress(mid=MID(bytes([2, 0, 0, 0, 0, number])))
    router = Router(
        MIB(itsGnLocalGnAddr=address, itsGnSecurity=GnSecurity.ENABLED, itsGnBeaconServiceRetransmitTimer=0),
        sign_service=adapter().SignService(home / f"car{number}"),
        verify_service=adapter().VerifyService(home / "trust"),
    )
    router.ego_position_vector = LongPositionVector(gn_addr=address, latitude=LATITUDE, longitude=LONGITUDE)
    router.link_layer = Radio()
    return router


def request(psid, port, message, profile, **fields):
    data = port.to_bytes(2, "big") + bytes(2) + message
    return GNDataRequest(
        upper_protocol_entity=CommonNH.BTP_B,
        its_aid=psid,
        security_profile=profile,
        data=data,
        length=len(data),
        **fields,
    )


def test_two_routers_exchange_a_cam_and_a_denm_and_drop_a_forgery_and_a_replay(tmp_path):
    make_pki(tmp_path, "--profile eu")
    sender, receiver = make_router(tmp_path, 1), make_router(tmp_path, 2)
    received = []
    receiver.register_indication_callback(received.append)
    requests = [
        request(36, 2001, cam(), SecurityProfile.COOPERATIVE_AWARENESS_MESSAGE),
        request(
            37,
            2002,
            denm(),
            SecurityProfile.DECENTRALIZED_ENVIRONMENTAL_NOTIFICATION_MESSAGE,
            packet_transport_type=PacketTransportType(
                HeaderType.GEOBROADCAST, GeoBroadcastHST.GEOBROADCAST_CIRCLE
            ),
            area=Area(latitude=LATITUDE, longitude=LONGITUDE, a=500, b=0, angle=0),
        ),
    ]
    for each in requests:
        sender.gn_data_request(each)
    for packet in sender.link_layer.packets:
        for copy in (packet[:-1] + bytes([packet[-1] ^ 1]), packet, packet):
            receiver.gn_data_indicate(copy)
    assert [indication.data for indication in received] == [each.data for each in requests]


def test_headers_that_no_signature_covers_are_not_handed_on(tmp_path):
    make_pki(tmp_path, "--profile eu")
    pki(tmp_path, "crl --out list --signer root")
    wrapped = with_btp(2015, (tmp_path / "list").read_bytes())
    packet = bytes.fromhex("038082") + len(wrapped).to_bytes(2, "big") + wrapped
    confirm = adapter().VerifyService(tmp_path / "trust").verify(SNVERIFYRequest(0, b"", len(packet), packet))
    assert confirm.its_aid == (622).to_bytes(2, "big")
    assert (confirm.report, confirm.plain_message) == (ReportVerify.INCOMPATIBLE_PROTOCOL, b"")
