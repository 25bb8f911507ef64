"""Finds the program behind `sudo`, `env`, `uv run`, `python -m`, `git -C` and their like."""

import posixpath
import re
from typing import NamedTuple

SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh"))
PACKAGE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun"))

_UV = "--with --with-requirements --python -p --project --package --extra --group --env-file --from"

# Each wrapper, with those of its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -U --user --group",
    "doas": "-u",
    "env": "-u --unset",
    "timeout": "-k -s --kill-after --signal",
    "gtimeout": "-k -s --kill-after --signal",
    "nice": "-n",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "time": "-f -o",
    "xargs": "-I -n -P -L -d -a -s -E",
    "flock": "-w -E --timeout",
    "npx": "-p --package",
    "dotenv": "-e",
    "envchain": "",
    "uvx": _UV,
    "uv run": _UV,
    "uv tool run": _UV,
    "conda run": "-n --name -p --prefix",
    "coverage run": "--source --rcfile",
    "npm exec": "-p --package -w --workspace",
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "caffeinate", "xvfb-run"), ""),
    **dict.fromkeys(("rtk", "rtk proxy", "rtk test", "rtk err", "corepack"), ""),
    **dict.fromkeys(("bunx", "pnpx", "cross-env", "bun x", "bundle exec", "mise exec"), ""),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "mise x"), ""),
    **{f"{tool} run": "" for tool in ("poetry", "pipenv", "pipx", "pdm", "hatch", "rye", "pixi")},
}
_INTERPRETERS = {
    **dict.fromkeys(SHELLS, "-o -O"),
    "python": "-W -X",
    "node": "-r --require --import --loader",
    **dict.fromkeys(("ruby", "php", "tsx", "ts-node"), ""),
}
_DIRECTORY_OPTIONS = {
    "git": ("-C",),
    "go": ("-C",),
    "make": ("-C", "--directory"),
    "env": ("-C", "--chdir"),
    "npm": ("--prefix",),
    "pnpm": ("-C", "--dir"),
    "yarn": ("--cwd",),
    "terraform": ("-chdir",),
    "uv run": ("--directory",),
}
# These run the command for one package of several.
_SELECTING = {"uv run": ("--package",), "npm exec": ("-w", "--workspace")}
_NOT_SCRIPTS = frozenset(("publish", "install", "ci"))  # `npm ci` is not `npm run ci`
_ALIASES = {
    "py": "python",
    "py.test": "pytest",
    "gmake": "make",
    "gradlew": "gradle",
    "mvnw": "mvn",
    "bazelisk": "bazel",
}
_VERB_ALIASES = {
    "git stage": "add",
    "cargo t": "test",
    "cargo b": "build",
    "rails t": "test",
    **dict.fromkeys(("tox r", "tox p", "tox run-parallel"), "run"),
}


class Unwrapped(NamedTuple):
    words: tuple[str, ...]
    path: str  # the program as it was named
    runners: tuple[str, ...]
    env: tuple[str, ...]
    directory: str


def unwrap(words: list[str]) -> Unwrapped:
    """Peels wrappers off until a program that does its own work is left."""
    runners: list[str] = []
    env: list[str] = []
    selected: list[str] = []
    directory = ""
    while True:
        path, name = words[0], program_name(words[0])
        spellings = (" ".join([name, *words[1:count]]) for count in (3, 2, 1))
        wrapper = next((known for known in spellings if known in _WRAPPERS), name)
        moved, arguments = _take_directory(wrapper, words[wrapper.count(" ") + 1 :])
        directory = posixpath.join(directory, moved) if moved else directory
        inner = _inner(wrapper, arguments)
        while inner and re.match(r"[A-Za-z_]\w*=", inner[0]):
            env.append(inner.pop(0))
        if not inner or len(runners) == 16:
            plain = _plain([*wrapper.split(" "), *arguments, *selected])
            return Unwrapped(plain, path, tuple(runners), tuple(env), directory)
        runners.append(wrapper)
        own = " ".join(arguments[: -len(inner)])
        for option in _SELECTING.get(wrapper, ()):
            selected += [f"--package={n}" for n in re.findall(rf"(?<!\S){option}[ =](\S+)", own)]
        words = inner


def program_name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith((".exe", ".cmd", ".bat")):
        name = name[:-4].lower()
    if versioned := re.fullmatch(r"(python|pip)[\d.]+|([\w-]+)@[\w.^~-]+", name):
        return versioned[1] or versioned[2]
    return _ALIASES.get(name, name)


def _take_directory(program: str, arguments: list[str]) -> tuple[str, list[str]]:
    options = _DIRECTORY_OPTIONS.get(program, ())
    for at, word in enumerate(arguments if options else ()):
        option, equals, value = word.partition("=")
        if option in options and (equals or at + 1 < len(arguments)):
            rest = arguments[:at] + arguments[at + (1 if equals else 2) :]
            return value if equals else arguments[at + 1], rest
        leading = word.startswith("-") or (at > 0 and arguments[at - 1] == "-c")
        if not leading and program in ("git", "env", "uv run"):
            break
    return "", arguments


def _inner(wrapper: str, arguments: list[str]) -> list[str]:
    """The command that a wrapper or interpreter runs; empty if there is none."""
    if wrapper in _WRAPPERS:
        options, rest = _split_options(arguments, _WRAPPERS[wrapper])
        if wrapper in ("command", "sudo") and {"-v", "-V", "-l"} & set(options):
            return []
        if wrapper.startswith("mise") and "--" in rest:
            return rest[rest.index("--") + 1 :]
        if wrapper == "flock" and rest[1:2] == ["-c"]:
            return ["sh", *rest[1:]]
        return rest[1:] if wrapper.endswith(("timeout", "flock", "envchain")) else rest
    if wrapper in _INTERPRETERS:
        options, rest = _split_options(arguments, _INTERPRETERS[wrapper])
        no_script = r"-[a-z]*[cns][a-z]*" if wrapper in SHELLS else r"-[cepl]?|--(eval|test|check)"
        if not any(re.fullmatch(no_script, option) for option in options):
            return rest
    return []


def _split_options(arguments: list[str], valued: str) -> tuple[list[str], list[str]]:
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        takes_value = arguments[at] in valued.split() or re.fullmatch("-[eux]+o", arguments[at])
        at += 2 if takes_value else 1
    return arguments[:at], arguments[at:]


def _plain(words: list[str]) -> tuple[str, ...]:
    """Normalise a command that has several spellings, such as `npm t` and `npm run test`."""
    program, arguments = words[0], words[1:]
    if program == "git" and arguments[:1] not in (["--version"], ["--help"]):
        arguments = _split_options(arguments, "-c --git-dir --work-tree --namespace")[1]
    elif program == "cargo" and "".join(arguments[:1]).startswith("+"):  # a toolchain
        arguments = arguments[1:]
    elif program == "docker-compose":
        program, arguments = "docker", ["compose", *arguments]
    elif program in PACKAGE_MANAGERS or program in ("mise", "turbo"):
        at = next((at for at, word in enumerate(arguments) if word in ("run", "run-script")), None)
        first = at is not None and (at == 0 or arguments[0].startswith("-"))
        builtins = _NOT_SCRIPTS if program in PACKAGE_MANAGERS else {"install"}
        if at is not None and first and not builtins & set(arguments[at : at + 2]):
            del arguments[at]
        elif arguments[:1] in (["t"], ["i"]):
            arguments[0] = "test" if arguments[0] == "t" else "install"
    if arguments and (verb := _VERB_ALIASES.get(f"{program} {arguments[0]}")):
        arguments[0] = verb
    return (program, *arguments)
