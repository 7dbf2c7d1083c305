"""The set-up that the scripts share, against a stand-in for apt-get."""

import os

from rig import ROOT, run


def install(directory, apt_get):
    for name, script in (("apt-get", apt_get), ("sudo", 'exec "$@"')):
        (directory / name).write_text(f"#!/bin/sh\ncd {directory}\n{script}\n")
        (directory / name).chmod(0o755)
    command = f"source {ROOT}/tools/lib/common.sh; install_packages v2xauth-no-such-package"
    return run(
        "bash", "-c", command, env={**os.environ, "PATH": f"{directory}:{os.environ['PATH']}"}, check=False
    )


def test_both_update_and_install_wait_for_another_apt(tmp_path):
    refuses_once = (
        '[ -e "tried-$1" ] && exec touch "done-$1"; touch "tried-$1"; echo "E: Could not get lock"; exit 100'
    )
    result = install(tmp_path, refuses_once)
    assert result.returncode == 0 and "Waiting for another apt" in result.stdout
    assert (tmp_path / "done-update").exists() and (tmp_path / "done-install").exists()


def test_any_other_failure_of_apt_ends_the_script_with_its_message(tmp_path):
    result = install(tmp_path, 'echo "E: Unable to locate package" >&2; exit 100')
    assert result.returncode != 0 and "Unable to locate package" in result.stderr
