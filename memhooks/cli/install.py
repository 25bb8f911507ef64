"""Put memhooks into agents, take it out, and check that it works."""

import os
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Abort, Argument, Option, echo, secho, style

from memhooks.agents.hosts import agent_named, host_ids
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.text import counted
from memhooks.cli.options import AsJson, Yes
from memhooks.cli.printing import print_json
from memhooks.cli.terminal import confirm, has_terminal
from memhooks.install import installer
from memhooks.install.edits import ConfigEdits
from memhooks.install.slots import SAFE_TOOLS, Site
from memhooks.install.trust import untrusted
from memhooks.store.store import Store

Agents = Annotated[list[str], Argument(help=f"{', '.join(host_ids())}.", autocompletion=host_ids)]
DryRun = Annotated[bool, Option("--dry-run", help="Show the diff and change nothing.")]
COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


def install(
    agents: Agents = [],
    project: Annotated[
        bool, Option("--project", help="Only for this project, in files that git ignores.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Add memhooks' hooks and MCP server to agents.

    With no name, it offers the agents that it finds on this machine.
    """
    home, root = Home.locate(), installer.project_here() if project else None
    sites = [Site.here(agent, root) for agent in dict.fromkeys(map(agent_named, agents))]
    sites = sites or _offer_agents(root, yes or dry_run)
    trusted = [site for site in sites if _may_trust(home, site, yes or dry_run)]

    def plan() -> ConfigEdits:
        changes = ConfigEdits(home)
        for site in sites:
            installer.install(changes, site, trust=site in trusted)
        return changes

    if dry_run:
        _show(plan())
        return
    with home.lock("install"):
        changes = plan()
        first_time = not ConfigEdits(home).sites
        _save(changes, "Nothing to change: memhooks is already installed.")
    for site in sites if changes.changed else ():
        echo(f"Installed for {site.label}. {site.host.limits}".strip())
    if changes.changed and any(map(installer.pre_approves, sites)):
        echo(f"Pre-approved MCP tools: {', '.join(SAFE_TOOLS)}. Not: forget, replace.")
    installer.compile_package()
    _fetch_model(home)
    if first_time:
        _offer_transcripts(home)
    echo("Start a new session to use it. `memhooks doctor` checks that it works.")


def uninstall(
    agents: Agents = [],
    project: Annotated[bool, Option("--project", help="Only this project's install.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Take memhooks out of agents, by default all. Memories are kept."""
    from memhooks.warm import control

    home, root = Home.locate(), installer.project_here()
    names = [agent_named(agent) for agent in agents] or host_ids()

    def plan() -> ConfigEdits:
        changes = ConfigEdits(home)
        for site in reversed(installer.installed(changes, names, root)):
            if not project or site.project == str(root):
                installer.uninstall(changes, site)
        return changes

    if dry_run:
        _show(plan())
        return
    with home.lock("install"):
        _save(plan(), "Nothing to change: memhooks is not installed there.")
    control.stop(home)
    echo(f"Your memories are still in {home.memory}.")


def doctor(as_json: AsJson = False) -> None:
    """Check the store and each agent, and name every fault's fix."""
    from memhooks.install.doctor import examine

    findings = examine(Home.locate())
    faults = sum(finding.state == "fault" for finding in findings)
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        for subject, group in groupby(findings, key=lambda finding: finding.subject):
            secho(subject, bold=True)
            for finding in group:
                state = style(f"{finding.state:5}", fg=COLOURS[finding.state])
                echo(f"  {state}  {finding.text}")
                if finding.fix:
                    echo(f"         Fix: {finding.fix}")
    if faults:
        raise MemhooksError(f"doctor found {counted(faults, 'fault')}")


def _offer_agents(project: Path | None, yes: bool) -> list[Site]:
    sites = [Site.here(agent, project) for agent in installer.agents_on_this_machine()]
    sites = [site for site in sites if site.configs]
    if not sites:
        raise MemhooksError(f"found no agent on this machine: name one of {', '.join(host_ids())}")
    if not (yes or has_terminal()):
        names = " ".join(site.agent for site in sites)
        raise MemhooksError(f"found {names}: name those you want, or pass --yes for all")
    if chosen := [s for s in sites if confirm(f"Install for {s.label}?", yes, default=True)]:
        return chosen
    raise Abort


def _may_trust(home: Home, site: Site, yes: bool) -> bool:
    if not site.host.trust:
        return False
    installer.install(changes := ConfigEdits(home), site)
    question = f"{site.host.name} runs only hooks that you trust. Record memhooks' as trusted?"
    return bool(untrusted(changes, site)) and confirm(question, yes, default=True)


def _show(changes: ConfigEdits) -> None:
    for text in [file.diff() for file in changes.changed] or ["Nothing to change."]:
        echo(text)
    for remark in changes.remarks:
        echo(remark, err=True)


def _save(changes: ConfigEdits, when_unchanged: str) -> None:
    backups = changes.save()
    for file in changes.changed:
        echo(f"{'Wrote' if file.path.exists() else 'Removed'} {file.path}")
    if backups:
        echo(f"Backups are in {backups}")
    for remark in changes.remarks or ([] if changes.changed else [when_unchanged]):
        secho(remark, fg="yellow")


def _fetch_model(home: Home) -> None:
    from memhooks.recall.embedding import fetch

    if not fetch(home):
        echo(
            "The embedding model could not be fetched, so recall is lexical (by words) only. "
            "Run `memhooks install` again when online."
        )


def _offer_transcripts(home: Home) -> None:
    """--yes is not enough: reading old conversations takes a yes to that very question."""
    from memhooks.cli.exchange import run_import
    from memhooks.core.importing import transcript_folders

    for folder in transcript_folders(os.environ):
        if confirm(f"Learn from your past sessions in {folder}?", yes=False):
            run_import(Store.open(home), folder)
        else:
            echo(f"To learn from past sessions: memhooks import {folder}")
