"""Which arguments and variables change what a check checks. Those not listed here may."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memhooks.shell.kinds import TASK_RUNNERS, purpose_of
from memhooks.shell.parse import Command

# Long options, in lower case and without dashes. One that ends in "=" takes a value.
_NEUTRAL = (
    "quiet verbose silent pretty json info stacktrace color colors nocolor noheader nologo "
    "noprintdirectory nocapture showoutput showlocals disablewarnings notransferprogress ntp "
    "outputonfailure batchmode ci run nowatch watch watchall failfast nofailfast exitfirst bail "
    "keepgoing continue ff failedfirst runinband parallel forceexit detectopenhandles offline "
    "locked frozen cache nocache nodaemon norestore nocov nocoverage passwithnotests trimpath "
    "tb= durations= maxfail= reporter= reporters= format= outputformat= messageformat= console= "
    "junitxml= outputfile= loglevel= logclilevel= logger= verbosity= capture= timeout= count= "
    "testtimeout= jobs= workers= maxworkers= numprocesses= dist= pool= testthreads= concurrency= "
    "shuffle= basetemp= targetdir= seed= randomlyseed= order= randomize nofileparallelism "
    "nosummary html= junit testdox skipnxcache resultsdirectory= collect= testoutput= "
    "warningmode= dstyle.color= buildcache reruntasks fae failatend stoponfailure maxfailures= "
    "keepdb reusedb createdb noinput nointeraction ifpresent importmode= mod= vet= reruns= retries="
)
_WIDENING = (
    "race cover coverage workspace workspaces recursive all allfeatures alltargets release force "
    "strict strictmarkers fix includeignored cov= covreport= covfailunder= coverprofile= "
    "covermode= coverpkg= coveragereporters= tags= features= maxwarnings= configuration= "
    "covbranch strictconfig warningsaserrors"
)
# Neutral short options besides -v and -q: the letters that stand alone, and those with a value.
_SHORT = {
    "pytest": ("xsl", "nprW"),
    "unittest": ("bf", ""),
    "tox": ("pr", ""),
    "jest": ("ib", "w"),
    "go": ("x", "p"),
    "cargo": ("", "j"),
    "make": ("skBwjO", ""),
    "mvn": ("BUeXo", "T"),
    "ctest": ("V", "j"),
    "deno": ("A", ""),
    "gradle": ("is", ""),
    "dotnet": ("", "cv"),
    "rspec": ("b", "f"),
    "npm": ("s", ""),
    "pnpm": ("s", ""),
    "docker": ("Tit", ""),
}
# A value that any of them may have.
_SETTING = r"\d+%?|\$\(nproc\)|auto|always|never|yes|no|on|off|true|false"
_NEUTRAL_VARIABLES = (
    r"CI|V|VERBOSE|DEBUG|TERM|TZ|LANG|LC_\w+|COLUMNS|HOME|(?:LD_LIBRARY_|NODE_|GO)?PATH"
    r"|PYTHON[A-Z]+|NODE_(?:OPTIONS|NO_WARNINGS)|(?:NODE|RAILS|MIX)_ENV|CGO_ENABLED"
    r"|GO(?:MAXPROCS|TOOLCHAIN)|RUST_BACKTRACE|\w*(?:COLOR|CACHE|LOG|LEVEL|PROXY|TMPDIR|JOBS)"
    r"|UV_(?:NO_SYNC|FROZEN|LOCKED|OFFLINE|LINK_MODE)|CARGO_INCREMENTAL"
    r"|\w+_(?:URL|HOST|PORT|HOME|KEY|TOKEN|PASSWORD|TIMEOUT|CACHE_DIR|TARGET_DIR)"
)
_HOLDS_ARGUMENTS = r"\w*(?:OPTS|FLAGS|ARGS)"
_MAX_NESTED = 20
HELD = "ARGS="  # marks an argument that such a variable holds
_EVERYTHING = r"(?:\./|//)?\.\.\.|.*\.slnx?|-[DW] ?warnings"
_NAMES_TESTS = r"(?i)/|::|test|spec"

_LONG = {name.rstrip("="): name.endswith("=") for name in f"{_NEUTRAL} {_WIDENING}".split()}
_WIDENS = frozenset(_WIDENING.replace("=", "").split())


class Arguments(NamedTuple):
    """What is left of a command once the neutral is taken out. An option has its value with it."""

    deciding: list[str]
    widening: list[str]  # these check more, or more strictly


def arguments_of(command: Command) -> Arguments:
    found = Arguments([], [])
    for argument, widens in _read([*command.env, *command.words[1:]], command):
        (found.widening if widens else found.deciding).append(argument)
    return found


def _read(words: list[str], command: Command) -> Iterator[tuple[str, bool]]:
    todo = words[::-1]
    while todo:
        word = todo.pop()
        name, equals, value = word.partition("=")
        if word.startswith("-"):
            yield from _option(word, todo, command)
        elif not equals or not name.isidentifier():
            yield from _operand(word, command)
        elif re.fullmatch(_HOLDS_ARGUMENTS, name) and value.count("=") <= _MAX_NESTED:
            is_passed_on = command.words[0] == "make" and name != "MAKEFLAGS"
            held = _read(value.split(), Command(("",), "") if is_passed_on else command)
            yield from ((f"{HELD}{argument}", widens) for argument, widens in held)
        elif value and not re.fullmatch(_NEUTRAL_VARIABLES, name.upper()):
            yield word, False


def _operand(word: str, command: Command) -> Iterator[tuple[str, bool]]:
    if re.fullmatch(_EVERYTHING, word):
        yield word, True
    elif (word := word.removeprefix("./").rstrip("/") or ".") == ".":
        return
    elif command.words[0] in TASK_RUNNERS:
        yield word, False
    elif word not in ("run", "discover", "tests"):
        yield word, word in ("test", "spec") or (word == "src" and purpose_of(command) != "test")


def _option(word: str, todo: list[str], command: Command) -> Iterator[tuple[str, bool]]:
    """Takes the option's value off `todo`, whose next word is its last."""
    option, _, value = word.partition("=")
    name = re.sub(r"[-_]", "", option).lower()
    if not name:
        return
    takes_value = _LONG.get(name)
    if takes_value is None:
        takes_value = _short(option, command)
    following = todo[-1] if todo and not value and not todo[-1].startswith("-") else ""
    is_setting = re.fullmatch(_SETTING, following)
    is_unknowns = takes_value is None and not re.search(_NAMES_TESTS, following)
    if following and (takes_value or is_setting or is_unknowns):
        value = todo.pop()
    argument = f"{option} {value}".strip()
    if argument == "-count 0":  # no test runs
        takes_value = None
    if takes_value is None or (value and not takes_value and not re.fullmatch(_SETTING, value)):
        yield argument, bool(re.fullmatch(_EVERYTHING, argument))
    elif name in _WIDENS:
        yield argument, True


def _short(option: str, command: Command) -> bool | None:
    """Whether neutral short options, as in `-xvn`, take the next word. None for any other."""
    tables = [_SHORT[word] for word in command.words[:8] if word in _SHORT]
    alone, valued = "vq" + "".join(t[0] for t in tables), "".join(t[1] for t in tables)
    rest = option[1:].lstrip("".join(set(alone) - set(valued)))
    if not rest or (re.fullmatch(_SETTING, rest) and rest != option[1:]):
        return False
    is_joined = command.words[0] != "go" or len(rest) == 1  # go's long options have one dash
    return len(rest) == 1 if rest[0] in valued and is_joined else None
