"""memhooks installs with no compiler on each platform, and works without what has no wheel."""

import os
import runpy
import shutil
import subprocess
import sys
import tomllib

import pytest
import snowballstemmer.english_stemmer
from packaging.tags import mac_platforms

from hatch_build import installable
from memhooks.base import optional
from memhooks.language.terms import stem
from tests.platforms.tools import UV_CACHE
from tests.support import ROOT

PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
# By uv's name and the version of macOS, the newest wheels that each accepts.
PLATFORMS = {
    ("x86_64-manylinux_2_28", ""): ["manylinux_2_28_x86_64", "manylinux_2_27_x86_64"],
    ("aarch64-manylinux_2_28", ""): ["manylinux_2_28_aarch64", "manylinux_2_27_aarch64"],
    ("x86_64-unknown-linux-musl", ""): ["musllinux_1_2_x86_64", "linux_x86_64"],
    ("x86_64-pc-windows-msvc", ""): ["win_amd64"],
    ("aarch64-pc-windows-msvc", ""): ["win_arm64"],
} | {
    (f"{name}-apple-darwin", f"{macos}.0"): list(mac_platforms((macos, 0), machine))
    for name, machine in (("x86_64", "x86_64"), ("aarch64", "arm64"))
    for macos in (12, 13, 14)
}
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
LISTED = PYPROJECT["tool"]["hatch"]["metadata"]["hooks"]["custom"]["dependencies"]
SETUP = runpy.run_path(str(ROOT / "installers" / "setup.py"))


def resolved(platform, macos, python, requirements):
    """The optional libraries among the wheels that are chosen, or else the error."""
    target = ["--python-platform", platform, "--python-version", python]
    target += ["--python", sys.executable]  # or uv would download that version
    # PyYAML installs as pure Python where it has no wheel.
    wheels = ["--only-binary", ":all:", "--no-binary", "pyyaml"]
    done = subprocess.run(
        ["uv", "pip", "compile", "--no-annotate", "--no-header", *target, *wheels, "-"],
        input="\n".join(requirements),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos or "14.0", "UV_CACHE_DIR": UV_CACHE},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        return done.stderr
    return {name for name in optional.LOST_WITHOUT if f"\n{name}==" in done.stdout}


@pytest.mark.skipif(os.environ.get("CI") != "true", reason="asks the package index")
@pytest.mark.parametrize(("platform", "macos"), PLATFORMS)
def test_there_are_wheels_for(platform, macos):
    for python in PYTHONS:
        expected = set(optional.LOST_WITHOUT)
        is_last_mac = macos == "14.0" and platform.startswith("aarch64")
        is_too_new = python == "3.15" or (python == "3.14" and macos and not is_last_mac)
        if is_too_new or "musl" in platform or macos == "12.0":
            expected.remove("onnxruntime")
        if platform == "aarch64-pc-windows-msvc":
            expected.remove("rjieba")
        version = tuple(map(int, python.split(".")))
        declared = installable(LISTED, PLATFORMS[platform, macos], version)
        assert resolved(platform, macos, python, declared) == expected, python


@pytest.mark.skipif(sys.platform != "linux", reason="PEP 600's switch is for Linux")
@pytest.mark.parametrize("takes_manylinux", [True, False])
def test_a_build_asks_for_onnxruntime_only_where_it_has_a_wheel(tmp_path, takes_manylinux):
    (tmp_path / "_manylinux.py").write_text(f"manylinux_compatible = lambda *_: {takes_manylinux}")
    build = f"import hatchling.build as b; b.prepare_metadata_for_build_wheel({str(tmp_path)!r})"
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", build], cwd=ROOT, env=env, check=True)
    metadata = next(tmp_path.glob("*.dist-info/METADATA")).read_text("utf-8")
    assert "Requires-Dist: numpy" in metadata
    assert ("Requires-Dist: onnxruntime" in metadata) == takes_manylinux


def test_the_setup_script_goes_on_without_an_optional_library(monkeypatch):
    tried = []

    def pip(words, **_):
        tried.append(" ".join(words))
        return int(any(name in tried[-1] for name in optional.LOST_WITHOUT))

    monkeypatch.setattr(shutil, "which", str)
    monkeypatch.setattr(subprocess, "call", pip)
    monkeypatch.setattr(subprocess, "run", pip)
    SETUP["make_environment"]()
    assert all(name in "".join(tried) for name in [*optional.LOST_WITHOUT, "--no-deps", "numpy"])


@pytest.mark.parametrize("error", ["ModuleNotFoundError()", "ImportError('DLL load failed')"])
def test_without_those_libraries_it_works_and_says_what_is_lost(repo, tmp_path, error):
    for name in (*optional.LOST_WITHOUT, "Stemmer"):
        (tmp_path / f"{name}.py").write_text(f"raise {error}")

    def memhooks(*arguments):
        command = [sys.executable, "-m", "memhooks", *arguments]
        env = os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "400"}
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
        return done.stdout

    for said in (memhooks("install", "zed"), memhooks("doctor")):
        assert all(lost in said for lost in optional.LOST_WITHOUT.values())
        assert "online" not in said and ("DLL load failed" in said) == ("DLL" in error)
    memhooks("remember", "The deploys are running on Fridays.")
    assert "Fridays" in memhooks("search", "deploying")
    assert "腾讯" in memhooks("extract", "张伟在腾讯工作。")


def test_the_stemmer_in_python_agrees_with_the_compiled_one():
    words = set((ROOT / "README.md").read_text("utf-8").lower().split())
    english = snowballstemmer.english_stemmer.EnglishStemmer()
    assert [word for word in words if english.stemWord(word) != stem(word)] == []
