"""Set memhooks up from this clone: `python3 installers/setup.py [AGENT...] [--yes]`.

It makes a private virtual environment, links `memhooks` into ~/.local/bin, and hands its
arguments to `memhooks install`. Run it again after `git pull` to upgrade.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CLONE = Path(__file__).resolve().parent.parent
OPTIONAL = ("onnxruntime", "rjieba")
WINDOWS = os.name == "nt"


def make_environment() -> Path:
    """Returns its folder of programs."""
    data = os.environ.get("LOCALAPPDATA" if WINDOWS else "XDG_DATA_HOME")
    folder = Path(data or Path.home() / ".local" / "share") / "memhooks-venv"
    programs = folder / ("Scripts" if WINDOWS else "bin")
    pip = [str(programs / "python"), "-I", "-m", "pip", "--disable-pip-version-check"]
    if not succeeds([*pip, "--version"], stdout=subprocess.DEVNULL):
        print(f"Making {folder}", flush=True)
        if not succeeds([sys.executable, "-m", "venv", "--clear", str(folder)]):
            sys.exit("Could not make a virtual environment. On Debian: apt install python3-venv")
    print("Installing memhooks and its libraries", flush=True)
    install = [*pip, "install", "--quiet", "--prefer-binary", "--no-warn-conflicts"]
    required, optional = requirements()
    if not (succeeds([*install, *required]) and succeeds([*install, "--no-deps", str(CLONE)])):
        sys.exit("pip could not install memhooks: its reason is above.")
    for wanted in optional:  # `memhooks install` says what is lost without one
        subprocess.run([*install, "--only-binary", ":all:", wanted], capture_output=True)
    return programs


def requirements() -> "tuple[list[str], list[str]]":
    """Those that memhooks needs, and those that it can do without.

    The latter lose their markers, which may be out of date.
    """
    import tomllib

    tools = tomllib.loads((CLONE / "pyproject.toml").read_text("utf-8"))["tool"]
    listed = tools["hatch"]["metadata"]["hooks"]["custom"]["dependencies"]
    optional = [line for line in listed if line.startswith(OPTIONAL)]
    required = [line for line in listed if line not in optional]
    return required, [line.partition(";")[0] for line in optional]


def put_on_path(command: Path) -> None:
    link = Path.home() / ".local" / "bin" / command.name
    if not WINDOWS and not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)  # a link to an environment that is gone
        link.symlink_to(command)
    found = shutil.which("memhooks")
    if found and os.path.samefile(found, command):
        return
    folder = link.parent if link.exists() and link.samefile(command) else command.parent
    print(f"To run `memhooks`, put {folder} first on your PATH.", flush=True)
    if not WINDOWS:
        print(f'In your shell\'s profile: export PATH="{folder}:$PATH"', flush=True)


def succeeds(words: "list[str]", stdout: "int | None" = None) -> bool:
    return bool(shutil.which(words[0])) and subprocess.call(words, stdout=stdout) == 0


def main() -> int:
    if {"-h", "--help"} & set(sys.argv):
        print(__doc__)
        return 0
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"memhooks needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    command = make_environment() / ("memhooks.exe" if WINDOWS else "memhooks")
    put_on_path(command)
    return subprocess.call([str(command), "install", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
