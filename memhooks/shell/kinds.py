"""What a command is for, judged by its words."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from memhooks.shell.parse import Command, parse
from memhooks.shell.unwrap import PACKAGE_MANAGERS, SHELLS

Purpose = Literal["test", "lint", "build", "workflow", "other", "look"]

CHECKS: tuple[Purpose, ...] = ("test", "lint", "build")
RANKED: tuple[Purpose, ...] = (*CHECKS, "workflow", "other", "look")


def _names(text: str) -> frozenset[str]:
    return frozenset(name.replace("+", " ") for name in text.split())


_PROGRAMS: dict[Purpose, frozenset[str]] = {
    "test": _names(
        "pytest unittest tox nox nose2 jest vitest mocha ava karma jasmine rspec phpunit pest "
        "ctest bats gotestsum ginkgo behave playwright+test cypress+run node+--test cargo+nextest"
    ),
    "lint": _names(
        "ruff+check flake8 pylint mypy pyright basedpyright ty+check eslint oxlint stylelint "
        "biome+check biome+lint biome+ci golangci-lint+run staticcheck rubocop shellcheck "
        "hadolint yamllint actionlint markdownlint phpstan swiftlint ktlint pre-commit+run "
        "lint-imports terraform+validate tflint"
    ),
    "build": _names(
        "tsc vue-tsc webpack rollup esbuild tsup cmake ninja meson xcodebuild msbuild build "
        "sphinx-build vite+build next+build nuxt+build astro+build docker+build docker+buildx "
        "podman+build uv+build poetry+build hatch+build mkdocs+build"
    ),
    "workflow": _names(
        "git+push docker+push podman+push twine+upload gem+push terraform+apply tofu+apply "
        "kubectl+apply helm+upgrade helm+install pulumi+up alembic+upgrade ansible-playbook "
        "semantic-release release-it vercel kubectl+set"
    ),
    "look": _names(
        "ls ll cat bat head tail less more grep egrep fgrep rg ag ack find fd tree wc pwd cd pushd "
        "popd echo printf which whereis type command file stat du df ps pgrep lsof netstat ss top "
        "env printenv whoami id uname hostname date sed awk cut sort uniq tr nl column jq yq diff "
        "cmp comm xxd od hexdump strings md5 md5sum shasum sha256sum basename dirname realpath "
        "readlink man test [ true false : sleep set exit tee tac rev paste seq read wait history "
        "dig nslookup ping"
    ),
}
_LOOKING_VERBS = _names(
    "status log logs diff show blame grep list ls ps view info get describe inspect images version "
    "help env doc why outdated whoami search freeze checks watch reflog shortlog fsck rev-parse "
    "rev-list ls-files ls-tree ls-remote cat-file merge-base for-each-ref show-ref check-ignore "
    "diff-tree diff-index count-objects tasks"
)
_VERSION_MARKERS = _names("git+tag npm+version pnpm+version yarn+version poetry+version")
MULTI_TARGET = ("make", "gradle", "mvn")
_GIT_LISTINGS = _names("branch tag remote config")
TASK_RUNNERS = PACKAGE_MANAGERS | _names(
    "make just task mise rake rails cargo go gradle mvn dotnet deno swift mix composer turbo nx "
    "bazel poe invoke zig flutter dart sbt stack cabal lein ng manage.py artisan"
)
_TOOLS_WITH_VERBS = TASK_RUNNERS | _names(
    "git gh glab docker podman kubectl helm pip uv poetry brew terraform systemctl conda"
)
_TASKS: dict[Purpose, frozenset[str]] = {
    "workflow": _names("deploy release publish migrate push ship rollout upload promote"),
    "test": _names("test tests verify spec e2e unittest pytest jest vitest"),
    "lint": _names("lint clippy vet typecheck check checks eslint mypy tsc analyze"),
    "build": _names("build compile assemble package bundle"),
}
_NOT_TASKS = _names("install add remove uninstall get mod update clean new init generate")
_TASK_QUALIFIERS = _names("run all unit integration ci sh bash py js mjs ts rb")
_VALUED = _names("--filter -F --workspace -f --file -j --project -p -n --namespace --context")

_PREPARATIONS = _names(
    "install ci sync generate gen codegen login auth authenticate build rebuild compile migrate "
    "seed start up trust init setup bootstrap prepare configure activate download vendor "
    "submodule lfs use clean tidy"
)

_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun", "uv", "poetry", "cargo", "bundle", "composer"}
_MANIFEST_VERBS = {"version", "add", "install", "remove", "uninstall", "update", "require"}
_REWRITING = r"(?:^|[_-])(?:bump|codemod|codegen|fix|format|gen|generate|patch|update)(?![a-z])"
_FILE_READERS = _names("cat bat head tail sed nl less more")
_SOURCE_QUOTERS = _names("cd grep egrep rg ag ack git+grep git+diff git+show git+log git+blame")
_FILE_EDITORS = _names("mv cp rm touch patch ln truncate tee apply_patch")
_FORMATTERS = _names("black isort rustfmt autopep8 yapf")
_GIT_EDITS = _names(
    "checkout switch restore pull merge rebase apply am revert cherry-pick stash clean rm mv"
)
_REHEARSALS = _names(
    "--dry-run --dryrun --dry --help --what-if --noop --collect-only --co --no-run --listTests "
    "--list-tests --just-print"
)
_LISTS_TAGS = r"-l$|--(?:list|contains|points-at|sort|merged)"
_DRY_WITH_N = _names("make just rsync git+push git+clean git+add git+rm")

_KNOWN = _TOOLS_WITH_VERBS.union(
    SHELLS,
    _names("python node ruby npx uvx"),
    *({name.split()[0] for name in _PROGRAMS[kind]} for kind in (*CHECKS, "workflow")),
)
# These take the names of programs as data, or run them somewhere else.
_NO_WRAPPERS = (_PROGRAMS["look"] | _FILE_EDITORS) | _names(
    "export source . mkdir rmdir chmod chown vi vim nvim nano code open shfmt tldr help hash alias "
    "kill pkill killall service curl wget tar zip rsync scp ssh vagrant heroku tmux screen "
    "memhooks oc devcontainer lxc incus multipass limactl dos2unix"
)
_OTHER_MACHINES = _names(
    "adb ansible apptainer aws az balena daytona distrobox dokku finch fly flyctl gcloud k kamal "
    "lima modal mosh nerdctl nomad sbatch singularity sky srun toolbox"
)
_NAMES_A_MACHINE = (
    r"(?:--)?(?:host(?:name)?|remote|server|cluster|container|pod|image|instance|machine|vm)(?:=|$)"
)


def purpose(command: str) -> Purpose:
    """The most important purpose among a line's commands; "look" if it only reads."""
    return min(map(purpose_of, parse(command)), key=RANKED.index, default="other")


def purpose_of(command: Command) -> Purpose:
    return _purpose_of(command.words, command.path, command.env, command.writes)


@lru_cache(maxsize=512)
def _purpose_of(
    words: tuple[str, ...], path: str, env: tuple[str, ...], writes: tuple[str, ...]
) -> Purpose:
    command = Command(words, "", path, env=env, writes=writes)
    program, found = command.words[0], operands(command)
    if is_dry_run(command):
        return "look"
    if marks_version(command):
        return "workflow"
    if is_script(command) and program not in TASK_RUNNERS and program not in _PROGRAMS["test"]:
        return _script_purpose(command)
    names = {program, " ".join(command.words[:2]), " ".join([program, *found[:1]])}
    only_looks = _LOOKING_VERBS.intersection(found[:1])  # as in `tox list`
    for known, programs in _PROGRAMS.items():
        if names & programs and (known == "look" or not only_looks):
            if known == "look" and (edits(command) or _targets(command)):
                return "other"
            return "lint" if "--noEmit" in command.words else known
    if program in _TOOLS_WITH_VERBS and _only_lists(command, found):
        return "look"
    if is_formatter(command):
        return "other" if edits(command) else "lint"
    if program in TASK_RUNNERS:
        return _task_purpose(program, found)
    ships = _TASKS["workflow"].intersection(found[:2]) and program not in _FILE_EDITORS | {"git"}
    return "workflow" if ships and program not in ("mkdir", "chmod", "export") else "other"


def operands(command: Command) -> list[str]:
    """The arguments that are neither options nor, as far as is known, their values."""
    pairs = zip(command.words, command.words[1:], strict=False)
    return [word for before, word in pairs if not word.startswith("-") and before not in _VALUED]


def files_read(command: Command) -> list[str]:
    """The files that a command such as `cat` shows, for agents that have no read tool."""
    return operands(command) if command.words[0] in _FILE_READERS else []


def quotes_source(command: Command) -> bool:
    """Whether all that it prints, if it works, is source code or history."""
    return bool({command.words[0], " ".join(command.words[:2])} & _SOURCE_QUOTERS)


def asks_a_tool(command: Command) -> bool:
    """Whether what it prints is a tool's own answer, and not a file's or another's output."""
    return not command.piped and command.words[0] not in _PROGRAMS["look"]


def is_known(program: str) -> bool:
    """Whether it is a tool that builds, checks or ships, or one that runs such tools."""
    return program in _KNOWN


def may_wrap(command: Command) -> bool:
    """Whether its arguments could be a command that it runs on this machine."""
    program = command.words[0]
    is_remote = "ssh" in command.words[1:4]  # as in `gcloud compute ssh`
    return not (program in _KNOWN or program in _NO_WRAPPERS or is_remote or is_formatter(command))


def runs_elsewhere(wrapper: Sequence[str]) -> bool:
    """Whether a wrapper's own words name a container or another machine."""
    return wrapper[0] in _OTHER_MACHINES or any(
        re.match(_NAMES_A_MACHINE, word)
        or (re.fullmatch(r"\w+@[a-z][\w.-]*", word) and not before.startswith("-"))
        for before, word in pairwise(wrapper)
    )


def marks_version(command: Command) -> bool:
    """Whether it makes a version, like `git tag v2`. With no operand such commands only print."""
    if " ".join(command.words[:2]) not in _VERSION_MARKERS or "-d" in command.words:
        return False
    return len(operands(command)) > 1 and not is_dry_run(command)


def is_preparation(command: Command) -> bool:
    """Whether its words say that it sets something up: an install, a login, generated code."""
    words = " ".join([command.words[0], *operands(command)[:3]]).lower()
    return not _PREPARATIONS.isdisjoint(re.split(r"[\s:_./-]", words))


def is_dry_run(command: Command) -> bool:
    """Whether it is a dry run, or only asks for help or the version."""
    words = command.words
    for word in words[1:]:
        option, _, value = word.partition("=")
        if option in _REHEARSALS and value not in ("false", "none", "0"):
            return True
    return (
        words[1:] in (("--version",), ("-V",))
        or words[-1] == "-h"
        or (words[:2] == ("git", "tag") and any(re.match(_LISTS_TAGS, word) for word in words))
        or ("-n" in words and bool({words[0], " ".join(words[:2])} & _DRY_WITH_N))
        or any(re.fullmatch(r"(?i)dry_?run=(1|true|yes)", setting) for setting in command.env)
    )


def edits(command: Command) -> bool:
    """Whether it is known to change files that may belong to the project."""
    program, *arguments = command.words
    if any(_may_be_source(target) for target in _targets(command)):
        return True
    if is_dry_run(command):
        return False
    if program in _FILE_EDITORS:
        changed = operands(command)[-1:] if program in ("cp", "ln") else operands(command)
        return any(map(_may_be_source, changed)) or "patch" in program
    if program in ("sed", "perl"):
        return any(re.match(r"-[a-zA-Z0]{0,3}i|--in-place", word) for word in arguments)
    if program == "find":
        return bool({"-delete", "-i", "rm", "mv"}.intersection(arguments))
    if program == "git":
        verb = arguments[0] if arguments else ""
        in_place = {"list", "show"} & set(arguments[1:2]) or (
            arguments[1:2] in (["-b"], ["-c"]) and len(arguments) == 3
        )
        return (verb in _GIT_EDITS and not in_place) or "--hard" in arguments
    if program in ("python", "node", "ruby"):  # inline code
        return not arguments or arguments == ["-"] or any("write" in word for word in arguments)
    if is_formatter(command):
        checking = any(re.search(r"check|^--diff$|^-[ld]$", word) for word in arguments)
        return "-w" in arguments or "--write" in arguments or not checking
    return any(
        re.fullmatch(r"--(fix|write|update-?[sS]napshots?)|[\w-]+:fix", w) for w in arguments
    )


def may_edit(command: Command) -> bool:
    """Whether it probably changes files: it `edits`, adds packages, or is named like a fixer."""
    verb, *rest = operands(command) or [""]
    packages = command.words[0] in _PACKAGE_MANAGERS and verb in _MANIFEST_VERBS
    script = is_script(command) and bool(re.search(_REWRITING, command.words[0]))
    return edits(command) or (not is_dry_run(command) and (script or (packages and bool(rest))))


def _targets(command: Command) -> list[str]:
    return [target for target in command.writes if not target.startswith(("&", "/dev/"))]


def _may_be_source(path: str) -> bool:
    return not re.match(r"/dev/|/tmp/[^/]*$|\$\{?TMP|~/\.", path) and not path.endswith(".log")


def is_formatter(command: Command) -> bool:
    program = command.words[0]
    if program in _FORMATTERS or program in ("prettier", "gofmt", "gofumpt", "goimports"):
        return True
    task = "".join(operands(command)[:1])
    return program not in _PROGRAMS["look"] | {"git"} and bool(re.match(r"(fmt|format)\b", task))


def _only_lists(command: Command, found: list[str]) -> bool:
    program = command.words[0]
    if program == "git" and found and found[0] in _GIT_LISTINGS:
        return len(found) == 1 or bool({"--list", "-l", "--get", "--contains"} & {*command.words})
    if program == "gh" and found[:1] == ["api"]:
        return not {"-X", "--method", "-f", "-F"}.intersection(command.words)
    if program in TASK_RUNNERS:
        return bool(_LOOKING_VERBS.intersection(found[:1])) and found[0] not in ("get", "version")
    return bool(_LOOKING_VERBS.intersection(found[:2]))


def _task_purpose(program: str, found: list[str]) -> Purpose:
    if program in MULTI_TARGET and len(found) > 1 and found[0] == "clean":
        found = found[1:]
    if program == "mvn" and found[:1] == ["install"]:
        return "build"
    if not found or found == ["all"]:
        return "build" if program == "make" else "other"
    if found[0] in _NOT_TASKS or (found[0] == "run" and program in ("go", "cargo", "dotnet")):
        return "other"
    several = program in MULTI_TARGET or found[0] in ("run", "task", "workspace")
    for task in found if several else found[:1]:
        parts = re.split(r"[:_.-]", task.lower())
        if {"watch", "setup", "clean"}.intersection(parts):
            continue
        for part in parts:
            for known, names in _TASKS.items():
                if part in names:
                    return known
    return "other"


def is_script(command: Command) -> bool:
    """Whether the program is a file of the project, and not an installed one."""
    if re.search(r"(?:venv|node_modules|vendor)/", command.path):
        return False
    local = "/" in command.path and not command.path.startswith(("/", "~", "$"))
    return local or command.path.endswith((".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".rb"))


def _script_purpose(command: Command) -> Purpose:
    parts = set(re.split(r"[_.-]", command.words[0].lower())) - _TASK_QUALIFIERS
    for known, names in _TASKS.items():
        if parts & names and (parts <= names or (known == "workflow" and "test" not in parts)):
            return known
    kept = re.search(r"^(?:\./)?(?:scripts?|bin|tools)/|^(?:\./)?[\w-]+\.(?:ba)?sh$", command.path)
    return "workflow" if kept else "other"
