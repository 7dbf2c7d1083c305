"""What `cmake --install` and the package put on a machine. tools/service-check boots the package."""

import os
import re
import shutil

import pytest

from rig import BUILD, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", directory)
    return directory


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """Has the content of each .deb, under the package's name."""
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("this machine cannot make a .deb")
    directory = tmp_path_factory.mktemp("package")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", directory)
    files = {file.name.split("_")[0]: file for file in directory.glob("*.deb")}
    assert set(files) == {"v2xauth", "libv2xauth1", "libv2xauth-dev"}
    for name, file in files.items():
        run("dpkg-deb", "--raw-extract", file, directory / name)
    return directory


def verifies_a_road(programs, directory):
    run(programs / "v2xauth", "generate", "--out", "road", "--count", 100, "--forged", 0.1, cwd=directory)
    result = run(
        programs / "v2xauth",
        "verify",
        "road/traffic.pcap",
        "--trust",
        "road/trust",
        "--json",
        cwd=directory,
        check=False,
    )
    return result.stdout.count('"outcome":"verified"') == 90


def test_an_installation_works_where_it_is_and_keeps_its_configuration(prefix, tmp_path):
    assert verifies_a_road(prefix / "bin", tmp_path)
    unit = (prefix / "lib/systemd/system/v2xauthd.service").read_text()
    command = re.search(r"(?m)^ExecStart=(.*)", unit)[1].split()
    config = prefix / "etc/v2xauth/v2xauth.toml"
    assert command[:3] == [f"{prefix}/bin/v2xauthd", "--config", str(config)]
    assert "valid" in run(*command, "--check-config").stdout
    config.write_text("# mine")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    assert config.read_text() == "# mine"


def test_the_links_of_the_installed_pages_lead_somewhere(prefix):
    links = [
        (page, *target.partition("#")[::2])
        for page in (prefix / "share/doc/v2xauth").rglob("*.md")
        for target in re.findall(r"]\((?!https?:)([^)]+)\)", page.read_text())
    ]
    assert len(links) > 50
    for page, file, anchor in links:
        text = (page.parent / file if file else page).read_text()
        headings = [re.sub(r"[^\w -]", "", line.lower()) for line in re.findall(r"(?m)^#+ (.*)", text)]
        assert not anchor or anchor in [line.replace(" ", "-") for line in headings], (page.name, anchor)


def test_the_package_needs_no_gpu_library_and_marks_its_configuration(packages, tmp_path):
    package = packages / "v2xauth"
    assert verifies_a_road(package / "usr/bin", tmp_path)
    depends = re.search(r"(?m)^Depends: (.*)", (package / "DEBIAN/control").read_text())[1]
    assert "libssl" in depends and not re.search("cuda|opencl|nvidia", depends)
    assert (package / "DEBIAN/conffiles").read_text() == "/etc/v2xauth/v2xauth.toml\n"
    for file in ("etc/v2xauth/v2xauth.toml", "usr/share/v2xauth/proto/v2xauth.proto"):
        assert (package / file).is_file()
    assert len(list(package.glob("usr/share/man/*/*.gz"))) == 3
    assert not [path for path in package.rglob("*") if path.stat().st_mode & 0o022]


def test_the_library_has_packages_of_its_own(packages):
    def files(name):
        return {path.name for path in (packages / name / "usr").rglob("*") if not path.is_dir()}

    def field(name, key):
        return re.search(rf"(?m)^{key}: (.*)", (packages / name / "DEBIAN/control").read_text())[1]

    assert files("libv2xauth1") == {"libv2xauth.so.1"}
    assert {"libv2xauth.so", "v2xauth.h", "v2xauth.pc", "v2xauthConfig.cmake", "verify.c"} <= files(
        "libv2xauth-dev"
    )
    assert not files("v2xauth") & (files("libv2xauth1") | files("libv2xauth-dev"))
    needed = {re.match(r"[a-z+]+", name)[0] for name in field("libv2xauth1", "Depends").split(", ")}
    assert needed == {"libc", "libgcc", "libssl", "libstdc++"}
    assert field("libv2xauth-dev", "Depends") == f"libv2xauth1 (= {field('libv2xauth1', 'Version')})"
    assert "libv2xauth" not in field("v2xauth", "Depends")


@pytest.mark.parametrize("unit", ["v2xauthd", "v2xauth-mqtt"])
def test_the_exposure_is_at_most_two(unit, prefix):
    if not shutil.which("systemd-analyze"):
        pytest.skip("there is no systemd-analyze")
    result = run(
        "systemd-analyze", "security", "--offline=true", prefix / f"lib/systemd/system/{unit}.service"
    )
    assert float(re.search(r"exposure level for \S+ (\S+)", result.stdout)[1]) <= 2.0


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("1/v2xauth.1", "v2xauth cga assign"),
        ("8/v2xauthd.8", "--check-config"),
        ("5/v2xauth.toml.5", "expiry_ms"),
    ],
)
def test_the_manual_pages_render_without_a_warning(page, words, prefix):
    result = run(
        "man", "--warnings", "-l", prefix / f"share/man/man{page}.gz", env={**os.environ, "LC_ALL": "C"}
    )
    assert result.stderr == ""
    assert words in result.stdout


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("v2xauth re", "reload replay"),
        ("v2xauth cga ge", "generate"),
        ("v2xauth verify x.pcap --rep", "--report"),
        ("v2xauthd --backend op", "opencl openssl"),
        ("v2xauth verify x", ""),
    ],
)
def test_bash_completes(line, offered, prefix):
    program = line.split()[0]
    words = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}"
    script = f'source "$0"; {words}; _{program}; echo "${{COMPREPLY[*]}}"'
    completion = prefix / f"share/bash-completion/completions/{program}.bash"
    assert run("bash", "-c", script, completion).stdout.strip() == offered
