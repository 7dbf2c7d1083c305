"""Random ETSI messages from pycrate, and what they claim by three decoders that are not ours."""

import json
from functools import cache

import asn1tools
from flexstack.facilities.ca_basic_service.cam_asn1 import CAM_ASN1_DESCRIPTIONS
from flexstack.facilities.decentralized_environmental_notification_service.asn1.denm_asn1 import (
    DENM_ASN1_DESCRIPTIONS,
)
from pycrate_asn1dir import ITS_CAM_2, ITS_DENM_3, ITS_IS
from pycrate_asn1rt.asnobj import ASN1Obj

from dot2_packets import PORTS, in_geonetworking, with_btp
from pcap import write_pcap
from rig import run

# pycrate's check of a value wrongly refuses one with a whole group of additions, such as an IVIM's TcPart.
ASN1Obj._SAFE_VAL = False

# By PSID: the type, and its messageID.
TYPES = {
    36: (ITS_CAM_2.CAM_PDU_Descriptions.CAM, 2),
    37: (ITS_DENM_3.DENM_PDU_Descriptions.DENM, 1),
    137: (ITS_IS.SPATEM_PDU_Descriptions.SPATEM, 4),
    138: (ITS_IS.MAPEM_PDU_Descriptions.MAPEM, 5),
    139: (ITS_IS.IVIM_PDU_Descriptions.IVIM, 6),
    140: (ITS_IS.SREM_PDU_Descriptions.SREM, 9),
}
SPECIAL = [
    "publicTransport",
    "specialTransport",
    "dangerousGoods",
    "roadWork",
    "rescue",
    "emergency",
    "safetyCar",
]
CAUSES = [1, 2, 3, 6, 9, 10, 11, 12, 14, 15, 17, 18, 19, 26, 27, *range(91, 100), 5, 7, 28, 100]
SIGNS = [
    "dangerWarning",
    "regulatory",
    "informative",
    "publicFacilities",
    "ambientCondition",
    "roadCondition",
]
CONTAINERS = ["glc", "giv", "rcc", "tc", "lac", "avc", "mlc", "rsc"]
ROLES = list(ITS_IS.DSRC.BasicVehicleRole._cont)
PRIORITIES = ["requestForRightOfWay", "requestForFreeCrossingAtATrafficLight"]
RULES = ["noPassing", "noPassingForTrucks"]
# What each bit of an SSP allows.
BITS = {
    36: ["tollingZone", *SPECIAL, "closedLanes", *PRIORITIES, *RULES, "speedLimit", "twoWheeler", "cyclist"],
    37: [f"cause{code}" for code in CAUSES],
    137: ["states", "activePrioritizations", "maneuverAssistList"],
    138: ["intersections", "roadSegments"],
    139: [
        "viennaConvention",
        *SIGNS,
        "itisCodes",
        "laneStatus",
        *CONTAINERS[2:5],
        "negation",
        *CONTAINERS[5:],
    ],
    140: ["requests", *(ROLES[n] for n in (*range(1, 8), 9, 10, *range(12, 18), 19, 20, 22)), "tram", "ocit"],
}


def ssp_for(psid, claims, provider=b""):
    mask = sum(1 << 31 - bit for bit, name in enumerate(BITS[psid]) if name in claims)
    return b"\x01" + provider + mask.to_bytes(4, "big")[: (len(BITS[psid]) + 7) // 8]


def random_number(constraint, generator, most=None):
    """Sometimes beyond the root of an extensible range."""
    part = generator.choice(constraint.root)
    least, greatest = (part, part) if isinstance(part, int) else (part.lb, part.ub)
    if constraint.ext == [] and generator.random() < 0.1 and (most is None or greatest < 5):
        return constraint.ub + 1
    return generator.randint(least, greatest if most is None else min(greatest, least + most))


def random_value(kind, generator, name=""):
    size = getattr(kind, "_const_sz", None)
    match kind.TYPE:
        case "SEQUENCE" if "regExtValue" in kind._cont:
            return random_regional_extension(kind, generator)
        case "SEQUENCE":
            # pycrate writes the additions to a type all together, or none.
            is_extended = generator.random() < 0.5
            return {
                field: random_value(part, generator, field)
                for field, part in kind._cont.items()
                # A destination's sign may have no attributes.
                if (is_extended if field in (kind._ext or []) else not part._opt or generator.random() < 0.5)
                and (name, field) != ("destRSCode", "attributes")
            }
        case "CHOICE":
            field = generator.choice(list(kind._cont))
            return field, random_value(kind._cont[field], generator, field)
        case "SEQUENCE OF":
            return [random_value(kind._cont, generator) for _ in range(random_number(size, generator, 1))]
        case "INTEGER" if name == "causeCode" and generator.random() < 0.9:
            return generator.choice(CAUSES)
        case "INTEGER":
            return random_number(kind._const_val, generator) if kind._const_val else generator.randint(0, 999)
        case "ENUMERATED":
            return generator.choice(list(kind._cont))
        case "BOOLEAN":
            return generator.random() < 0.5
        case "NULL":
            return 0
        case "BIT STRING":
            length = random_number(size, generator)
            return generator.getrandbits(length), length
    length = random_number(size, generator, 20) if size else generator.randint(1, 20)
    if kind.TYPE == "OCTET STRING":
        return generator.randbytes(length)
    return "".join(generator.choices("0123456789", k=length))


def random_regional_extension(kind, generator):
    known = kind._cont["regExtValue"]._get_const_tr()
    if "IntersectionState-addGrpC" in known and generator.random() < 0.7:
        value = random_value(known["IntersectionState-addGrpC"], generator)
        return {"regionId": 3, "regExtValue": ("IntersectionState-addGrpC", value)}
    return {"regionId": 200, "regExtValue": ("_unk_004", generator.randbytes(generator.randint(1, 5)))}


def random_message(psid, generator):
    """Its value and its encoding, which fits a frame."""
    kind, message_id = TYPES[psid]
    while True:
        value = random_value(kind, generator)
        value["header"] |= {"protocolVersion": 2, "messageID": message_id}
        if len(encoding := kind.to_uper(value)) < 4000:
            return value, encoding


def fields_in(value, path=()):
    """Every (path, value) within a value of pycrate or asn1tools."""
    yield path, value
    if isinstance(value, dict):
        for name, part in value.items():
            yield from fields_in(part, (*path, name))
    elif isinstance(value, list):
        for item in value:
            yield from fields_in(item, path)
    elif isinstance(value, tuple) and isinstance(value[0], str):
        yield from fields_in(value[1], (*path, value[0]))


def claims_of(psid, message):
    claims = {"states"} if psid == 137 else set()
    for path, value in fields_in(message):
        match psid, path:
            case 36, (*_, "cenDsrcTollingZone" | "protectedCommunicationZonesRSU"):
                claims.add("tollingZone")
            case 36, (*_, "specialVehicleContainer", name):
                claims |= {special for special in SPECIAL if name.startswith(special)}
            case 36, (*_, "emergencyPriority"):
                first_two = value[0] if isinstance(value[0], int) else value[0][0] >> 6
                claims |= {name for name, mask in zip(PRIORITIES, (2, 1), strict=True) if first_two & mask}
            case (36, (*_, "vehicleRole" | "trafficRule")) | (140, (*_, "type", "role")):
                claims |= {value} & set(BITS[psid])
            case 37, (_, "situation", "eventType", "causeCode"):
                claims.add(f"cause{value}")
            case 37, (_, "situation", "eventType", "ccAndScc", name):
                claims.add("cause" + name.lstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-"))
            case 139, (*_, "iviStatus") if value == 3:
                claims.add("negation")
            case 139, (_, _, "giv", "roadSignCodes", "code", "iso14823", _, "serviceCategoryCode", _):
                claims.add(value)
            case (
                (36, (*_, "closedLanes" | "speedLimit"))
                | (137, (*_, "maneuverAssistList" | "activePrioritizations"))
                | (138, (_, "intersections" | "roadSegments"))
                | (139, (_, _, "giv", "laneStatus"))
                | (139, (_, _, "giv", "roadSignCodes", "code", "viennaConvention" | "itisCodes"))
                | (139, (_, "optional", "rcc" | "tc" | "lac" | "avc" | "mlc" | "rsc"))
                | (140, (_, "requests"))
            ):
                claims.add(path[-1])
    return claims


@cache
def release_2(psid):
    """asn1tools' codec for the CAM or the DENM."""
    return asn1tools.compile_string({36: CAM_ASN1_DESCRIPTIONS, 37: DENM_ASN1_DESCRIPTIONS}[psid], "uper")


def claims_by_tshark(psid, payloads, directory):
    """For each payload. Where tshark's field names do not tell the claims apart, it is some of them."""
    fields = {
        "cam.vehicleRole": ["", *SPECIAL],
        "cam.specialVehicleContainer": SPECIAL,
        "cam.trafficRule": RULES,
        "cam.cenDsrcTollingZone_element": "tollingZone",
        "cam.protectedCommunicationZonesRSU": "tollingZone",
        "cam.closedLanes_element": "closedLanes",
        "cam.speedLimit": "speedLimit",
        **{f"its.EmergencyPriority.{name}": ["", name] for name in PRIORITIES},
        "denm.situation_element": [],
        "its.causeCode": [f"cause{code}" for code in range(256)],
        "dsrc.maneuverAssistList": "maneuverAssistList",
        "AddGrpC.activePrioritizations": "activePrioritizations",
        "dsrc.intersections": "states" if psid == 137 else "intersections",
        "dsrc.roadSegments": "roadSegments",
        "dsrc.requests": "requests",
        "dsrc.role": ROLES,
        "ivi.IviContainer": CONTAINERS,
        "ivi.iviStatus": ["", "", "", "negation"],
    }
    ethernet = b"\xff" * 12 + b"\x89\x47"
    frames = [
        (0, ethernet + in_geonetworking(with_btp(PORTS[psid], each), secured=False)) for each in payloads
    ]
    capture = write_pcap(directory / "messages.pcap", frames)
    output = run("tshark", "-r", capture, "-T", "json", *(f"-e{field}" for field in fields)).stdout
    for packet in json.loads(output):
        claims = set()
        found = packet["_source"]["layers"]
        if not found.pop("denm.situation_element", None):
            found.pop("its.causeCode", None)
        for field, values in found.items():
            names = fields[field]
            # Only the first cause is that of the event.
            for value in values[: 1 if field == "its.causeCode" else None]:
                claims |= {names} if isinstance(names, str) else set(names[int(value) : int(value) + 1])
        yield claims & set(BITS[psid])
