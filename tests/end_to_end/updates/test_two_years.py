"""A daemon under traffic goes through two years in each region. Only `trust update` touches its files."""

import subprocess
from collections import Counter

import pytest

from daemon_tools import Station
from dot2_packets import DAY
from list_servers import WITHOUT_PROXIES, Europe, UnitedStates, ids
from published_lists import new_elector, new_manager
from rig import BUILD, V2XAUTH

MONTH = 30.5
OUTAGES = (4, 5, 19)


def change_the_top(region, month):
    if isinstance(region, Europe):
        region.hand_over(
            new_manager(days=(round(region.day) - 2, round(region.day) + 420)), by_link=month > 12
        )
    else:
        region.vote([*region.electors[3:], *(new_elector() for _ in range(3))])


@pytest.mark.parametrize("kind", [Europe, UnitedStates])
def test_nothing_genuine_is_lost_and_nothing_revoked_passes(rig, tmp_path, kind):
    # The first manager ends within the first year.
    region = kind(rig, tmp_path, providers=3, **({"days": (-900, 330)} if kind is Europe else {}))
    region.update()
    station = Station(rig, tmp_path, stepped=True)
    region.environment = {
        **WITHOUT_PROXIES,
        "V2XAUTH_CLOCK_STEP": str(station.step),
        "LD_PRELOAD": str(BUILD / "tests/libstepped_clock.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    genuine = {each: [each.new_vehicle() for _ in range(12)] for each in region.providers}
    refused, arriving, sent = [], {}, 0

    for month in range(1, 25):
        seconds = round(month * MONTH * DAY)
        station.step_clock(seconds)
        region.day = month * MONTH - 1
        first = region.providers[0]
        if month % 3 == 0:
            first.revoked.append(genuine[first].pop())
            refused.append((first.revoked[-1], "revoked"))
        if month == 7:
            first.authorities.append(first.new_authority())
            arriving[first] = [first.new_vehicle(first.authorities[-1])]
        if month == 11:
            newcomer = region.add_provider()
            arriving[newcomer] = [newcomer.new_vehicle()]
        if month == 14:
            refused += [(car, "unknown_issuer") for car in genuine.pop(region.providers.pop(1))]
        if month in (11, 14) and kind is UnitedStates:
            region.vote()
        if month in (9, 20):
            change_the_top(region, month)
        region.publish()
        is_down = month in OUTAGES
        for server in (region.server, *(each.centre for each in region.providers if kind is Europe)):
            server.instead = (lambda request: request.answer(503)) if is_down else None

        # The traffic goes on during the update, and until the daemon has noticed it by itself.
        last_run = station.stats()["trust"]["update"]["ran"]
        command = [V2XAUTH, "trust", "update", "--trust", region.trust]
        with subprocess.Popen(command, env=region.environment, stdout=subprocess.DEVNULL) as update:
            for _ in range(5000):
                batch = [region.message(car, -seconds) for cars in genuine.values() for car in cars]
                assert station.judge_all(batch) == {"verified": len(batch)}
                sent += len(batch)
                if update.poll() is not None and station.stats()["trust"]["update"]["ran"] != last_run:
                    break
        assert update.returncode == is_down == (station.stats()["trust"]["update"]["failures"] > 0)

        for provider, cars in arriving.items():
            genuine.setdefault(provider, []).extend(cars)
        arriving.clear()
        outcomes = station.judge_all([region.message(car, -seconds) for car, _ in refused])
        assert outcomes == Counter(outcome for _, outcome in refused)

    stats = station.stats()
    assert stats["outcomes"]["verified"] == sent and stats["reloads"]["refused"] == 0
    assert stats["trust"]["overdue_lists"] == 0
    status = region.status()
    assert {root["id"] for root in status["roots"]} == ids(region.providers)
    assert status["warnings"] == status["ending_soon"] == status["roots_without_revocation_list"] == []
