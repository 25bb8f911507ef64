"""Whether the gate asks when it should, with real runners: `python -m benchmarks.gate_truth`.

Each case of `tests/data/gate/cases.txt` is played through Claude Code's hooks in a tiny project.
It needs make, cargo, go and npm on PATH, and installs jest once. The result of a command that
changed nothing is kept in `--cache`, so that a later run starts few runners.
"""

import argparse
import contextlib
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from memhooks.base.home import Home
from memhooks.cli.app import app
from tests.hooking import Agent
from tests.support import ROOT

DATA = ROOT / "tests" / "data" / "gate"
HEADING = re.compile(r"(ask|silent) (\w+) (.+?)(?: -> (.+?))?(?: \| (.+))?")
SET_UP = """git init -qb main && git add -A && git commit -qm Start
git init -q --bare ../remote && git remote add origin ../remote && git push -qu origin main"""
STATE = "git status --porcelain -b; git diff HEAD; git show-ref; ls .."


def read_cases(path):
    text = re.sub(r"(?m)^#.*\n", "", path.read_text())
    return [block.splitlines() for block in text.strip().split("\n\n")]


class Bench:
    def __init__(self, cache):
        self.cache, self.folder = cache, cache / "case"
        self.results = cache / "results"
        self.results.mkdir(parents=True, exist_ok=True)
        if not (cache / "node_modules").exists():
            subprocess.run(["npm", "install", "--prefix", cache, "jest@29"], check=True)
        for name in ("CARGO", "RUSTUP"):
            os.environ.setdefault(f"{name}_HOME", str(Path.home() / f".{name.lower()}"))
        os.environ.update(
            {
                f"GIT_{who}_{what}": "dev"
                for who in ("AUTHOR", "COMMITTER")
                for what in ("NAME", "EMAIL")
            },
            HOME=str(cache),
            MEMHOOKS_HOME=str(self.folder / "memhooks"),
            PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
            npm_config_update_notifier="false",
        )

    def make_project(self, kind):
        shutil.rmtree(self.folder, ignore_errors=True)
        project = self.folder / "shop"
        _, *parts = re.split(r"(?m)^=== (\w+)/(.+)\n", (DATA / "projects.txt").read_text())
        for owner, name, content in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            if owner == kind:
                (project / name).parent.mkdir(parents=True, exist_ok=True)
                (project / name).write_text(content)
                (project / name).chmod(0o755 if name.endswith(".sh") else 0o644)
        if kind == "py":
            (project / ".venv").symlink_to(sys.prefix)
        if kind == "js":
            (project / "node_modules").symlink_to(self.cache / "node_modules")
        self.shell(SET_UP, project)
        return project

    def shell(self, line, cwd):
        """The output, the exit code and the folder that the shell is left in."""
        last = self.cache / "cwd"
        script = f"trap 'pwd > {shlex.quote(str(last))}' EXIT\n{line}"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done.stdout, done.returncode, last.read_text().strip()

    def run(self, line, cwd, story):
        story = repr(story) + (DATA / "projects.txt").read_text()
        kept = self.results / hashlib.sha256(story.encode()).hexdigest()
        if kept.exists():
            return json.loads(kept.read_text())
        before = self.shell(STATE, cwd)
        result = self.shell(line, cwd)
        if self.shell(STATE, cwd) == before:
            kept.write_text(json.dumps(result))
        return result

    def play(self, case):
        """The reply to the guarded command, and what the commands before it printed."""
        _, kind, required, trigger, options = HEADING.fullmatch(case[0]).groups()
        project = self.make_project(kind)
        os.chdir(project)
        rules = ["--on", trigger or "git push", "--after", required, *(options or "").split()]
        add_procedure(rules)
        attended = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "PATH": os.environ["PATH"]}
        agent, log = Agent(Home.locate(self.folder / "memhooks"), project, env=attended), []
        for number, step in enumerate(case[1:-1], 2):
            mark, text = step[0], step[2:]
            if mark == "!":
                self.shell(text, project)
            elif mark == "~":
                name, old, new = re.fullmatch(r"(\S+) (.*) => (.*)", text).groups()
                content = (project / name).read_text() if old else ""
                agent.edit(name, content.replace(old, new.replace("\\n", "\n")))
            else:
                agent.before(text)
                output, code, cwd = self.run(text, agent.cwd, [kind, *case[1:number]])
                agent.cwd = Path(cwd)
                agent.after(text, output, code)
                log.append(f"{output}[exit {code}]")
        return agent.before(case[-1][2:]), log


def add_procedure(rules):
    with contextlib.redirect_stdout(None):
        app(["procedure", "add", "guard", *rules], standalone_mode=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=DATA / "cases.txt")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "gate-truth"))
    parser.add_argument("--skip-every", type=int, help="hold back every Nth case")
    parser.add_argument("--quiet", action="store_true", help="print the totals alone")
    parser.add_argument("--output", action="store_true", help="show what wrong cases printed")
    options = parser.parse_args()
    cases, bench = read_cases(options.cases), Bench(options.cache.resolve())
    total, wrong = Counter(), Counter()
    for number, case in enumerate(cases, 1):
        if options.skip_every and number % options.skip_every == 0:
            continue
        reply, log = bench.play(case)
        right = case[0].split()[0]
        total[right] += 1
        if (reply.decision is not None) != (right == "ask"):
            wrong[right] += 1
            if not options.quiet:
                print(f"{number}.", *case, *log * options.output, reply.reason, "", sep="\n")
    print(f"false passes: {wrong['ask']} of {total['ask']}")
    print(f"false questions: {wrong['silent']} of {total['silent']}")


if __name__ == "__main__":
    main()
