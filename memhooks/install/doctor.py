"""Whether memhooks works here: each fault with its fix."""

import json
import os
import re
from collections.abc import Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from memhooks.agents import plugins
from memhooks.agents.hosts import as_list, host_ids, load
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.text import ago
from memhooks.hooks import health
from memhooks.install import installer
from memhooks.install.canary import send_canary
from memhooks.install.command_lines import is_ours
from memhooks.install.distilling_checks import check_distilling
from memhooks.install.edits import ConfigEdits
from memhooks.install.slots import Site
from memhooks.install.store_checks import Check, check_contents, check_store
from memhooks.install.trust import untrusted
from memhooks.store.store import Store


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    state: Literal["ok", "note", "fault"]
    text: str
    fix: str = ""


def examine(home: Home) -> list[Diagnosis]:
    try:
        here = installer.project_here()
        sites = installer.installed(ConfigEdits(home), host_ids(), here)
    except (MemhooksError, OSError) as error:
        fault = Diagnosis("Agents", "fault", str(error), "correct or remove it")
        return [*_examine_memory(home), fault]
    with ThreadPoolExecutor(2) as pool:
        examined = pool.map(lambda site: _examine_site(home, site), sites)
        findings = _examine_memory(home)  # while the canaries, which are processes, are under way
        findings += (finding for found in examined for finding in found)
    if plugin := plugins.enabled_plugin(here):
        sites.append(site := Site.here(plugins.AGENT))
        checks = _check_plugin(ConfigEdits(home), site, plugin, here)
        findings += _findings(f"{site.label} plugin", checks, "correct that file")
    if not sites:
        findings.append(Diagnosis("Agents", "fault", "none has memhooks", "run `memhooks install`"))
    for agent in installer.agents_on_this_machine():
        if all(site.agent != agent for site in sites):
            text = f"{load(agent).name} is on this machine, without memhooks"
            findings.append(Diagnosis("Agents", "note", text, f"run `memhooks install {agent}`"))
    return findings


def _examine_memory(home: Home) -> list[Diagnosis]:
    findings = _findings("Memory", check_store(home), f"correct it, under {home.path}")
    with suppress(MemhooksError, OSError):  # the checks above have named the cause
        findings += [Diagnosis("Learning", *check) for check in check_distilling(Store.open(home))]
    return findings


def store_warnings(store: Store) -> list[Diagnosis]:
    """The faults and notes on memory that can be found without running or repairing anything."""
    found = _findings("Memory", check_contents(store), f"correct it, under {store.home.path}")
    with suppress(MemhooksError, OSError):
        found += [Diagnosis("Learning", *check) for check in check_distilling(store)]
    return sorted((each for each in found if each.state != "ok"), key=lambda each: each.state)


def _findings(subject: str, checks: Iterator[Check], fix: str) -> list[Diagnosis]:
    """Run the checks. If one raises, that is a fault, and the earlier findings are kept."""
    findings = []
    try:
        for check in checks:
            findings.append(Diagnosis(subject, *check))
    except (MemhooksError, OSError) as error:
        findings.append(Diagnosis(subject, "fault", str(error), fix))
    return findings


def _examine_site(home: Home, site: Site) -> list[Diagnosis]:
    if site.project and not os.path.isdir(site.project):
        fix = f"run `memhooks uninstall {site.agent}`, then install it where you want it"
        return [Diagnosis(site.label, "note", "that folder is gone", fix)]
    return _findings(site.label, _check_site(ConfigEdits(home), site), "correct that file")


def _check_site(edits: ConfigEdits, site: Site) -> Iterator[Check]:
    reinstall = installer.fix_command(site)
    hooks, server, absent = _installed_commands(edits, site)
    faults: list[Check] = [("fault", text, reinstall) for text in absent]
    faults += _check_switches(edits, site)
    if untrusted(edits, site):
        text = "its hooks are not trusted, so it skips them silently"
        faults.append(("fault", text, installer.how_to_trust(site)))
    faults += [("fault", text, reinstall) for text in send_canary(site, hooks, server)]
    yield from faults
    if not faults:
        yield _canary_passed(hooks, server)
        installer.install(edits, site)
        if paths := [file.path for file in edits.changed]:
            more = f" (and {len(paths) - 1} more)" if paths[1:] else ""
            yield "note", f"{paths[0]} differs from what this memhooks installs{more}", reinstall
    yield from _check_firing(edits.home, site)


def _check_plugin(
    edits: ConfigEdits, site: Site, plugin: plugins.Plugin, project: Path
) -> Iterator[Check]:
    if any(map(installer.is_installed, (site, Site.here(site.agent, project)))):
        yield "ok", "it is idle here, since memhooks is also installed in the settings", ""
        return
    if not (hooks := plugin.hooks):
        reinstall = f"run `{plugin.command('install')}`"
        yield "fault", f"its files are missing from {plugin.root}", reinstall
        return
    setup = f'run `python3 "{plugin.root}/installers/setup.py" --plugin`'
    problems = send_canary(replace(site, env=site.env | plugin.env), hooks, plugin.server)
    faults = [*_check_switches(edits, site), *(("fault", text, setup) for text in problems)]
    yield from faults or [_canary_passed(hooks, plugin.server)]
    if plugin.version != (own := version("memhooks")):
        text = f"it is version {plugin.version}, and the program is {own}"
        yield "note", text, f"run `{plugin.command('update')}`, or {setup}"
    yield from _check_firing(edits.home, site)


def _check_switches(edits: ConfigEdits, site: Site) -> Iterator[Check]:
    for switch in site.host.switches:
        for path in installer.files_read_by(site):
            if edits.read(site, path, switch["key"]) is switch["off"]:
                text = f"{'.'.join(switch['key'])} switches its hooks off, in {path}"
                yield "fault", text, "remove that setting"


def _canary_passed(hooks: Sized, server: Sized) -> Check:
    routes = ["the MCP server"] * bool(server) + [f"{len(hooks)} hooks"] * bool(hooks)
    return "ok", f"a canary went through {' and '.join(routes)}", ""


def _check_firing(home: Home, site: Site) -> Iterator[Check]:
    fired = health.last_fired(home)
    times = {event: fired.get((site.agent, event)) for event in site.host.hooks()}
    if any(times.values()):
        for event, at in times.items():
            yield "ok", f"{event} last fired {ago(at)}" if at else f"{event} never fired", ""
    elif times:
        yield "note", "its hooks have never fired", f"start a new session of {site.host.name}"


def _installed_commands(
    edits: ConfigEdits, site: Site
) -> tuple[dict[str, str | list[str]], list[str], list[str]]:
    """The hook and server commands found in the agent's files, and a line for each missing one."""
    hooks: dict[str, str | list[str]] = {}
    server: list[str] = []
    absent = []
    events = site.host.hooks()
    for slot in (
        slot for slot in edits.slots(site) if is_ours(slot.values) and slot.mode != "text"
    ):
        file = edits.open(site, slot.file)
        if slot.mode == "set":
            if isinstance(entry := file.document.get(slot.keys), dict):
                server = [*map(str, as_list(entry.get("command")) + as_list(entry.get("args", [])))]
            else:
                absent.append(f"the MCP server is missing from {slot.file}")
        elif slot.mode == "plugin":
            if words := re.search(r"(?m)^const HOOK = (\[.*\])", file.original):
                hooks |= {event: [*json.loads(words[1]), event] for event in events}
            else:
                absent.append(f"the plugin {slot.file} is missing")
        else:
            present = file.original if slot.mode == "script" else file.document.get(slot.keys)
            for event in [slot.event] if slot.event in slot.keys or not slot.values[1:] else events:
                found = [line for line in _strings(present) if re.search(rf"\W{event}\W", line)]
                if ours := [line for line in found if is_ours(line)]:
                    hooks[event] = ours[0]
                elif event in site.host.essential_hooks():
                    absent.append(f"the {event} hook is missing from {slot.file}")
    return hooks, server, absent


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
