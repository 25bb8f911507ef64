"""A past session's events, shared out among projects as the hooks would have done it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from memhooks.base.events import HANDED_OVER, TALK, Event, is_opening
from memhooks.base.project import Project
from memhooks.hooks import naming
from memhooks.hooks.itinerary import OFF, Itinerary, edits_own, requests_for, without_talk
from memhooks.hooks.placing import Placement, Workspace

Placed = tuple[Event, Placement]


def by_project(workspace: Workspace, placed: list[Placed]) -> dict[Project, list[Event]]:
    """Each project's events. Those of places that are off are left out."""
    own, itinerary = workspace.own, Itinerary()
    shares = defaultdict[Project, list[Event]](list)
    for turn in _turns(placed):
        itinerary.note("prompt")
        kept: list[Event] = []
        for project, event in _parts(workspace, itinerary, turn):
            (kept if project is own else shares[project]).append(event)
        for root in (owners := itinerary.owners(own, kept)):
            itinerary.note("owner", root)
        kept = list(without_talk(kept, 0)) if itinerary.is_private else kept
        shares[own] += kept
        for stop in (event for event in kept if event.kind == "stop"):
            stop.data = stop.data | itinerary.worked_in(kept)
        for project in workspace.members_at(itinerary.turn.get("worked") or owners):
            is_first = not any(map(is_opening, shares[project]))
            said = (event for event in kept if event.kind in TALK and not is_opening(event))
            shares[project] += [*requests_for(shares[own], is_first), *map(replace, said)]
        if owners and kept and not edits_own(kept):
            last = max(kept, key=lambda event: event.at)
            end = Event("end", last.agent, last.session, last.at, data={HANDED_OVER: True})
            shares[own].append(end)
    for project, events in shares.items():
        for event in events if project is not own else ():
            event.worktree = str(project.root)
            if own.git_dir or workspace.project_at(event.cwd) != project:
                event.branch = ""  # what the host recorded is another repository's
    return shares


def _turns(placed: list[Placed]) -> Iterator[list[Placed]]:
    turn: list[Placed] = []
    for each in sorted(placed, key=lambda each: each[0].at):
        if is_opening(each[0]) and turn:
            yield turn
            turn = []
        turn.append(each)
    yield turn


def _parts(
    workspace: Workspace, itinerary: Itinerary, turn: list[Placed]
) -> Iterator[tuple[Project, Event]]:
    for event, placement in turn:
        itinerary.follow(workspace, placement)
        if is_opening(event) and placement.parts and workspace.has_members:
            named = naming.read_prompt(workspace, event)
            for place in named.subjects:
                itinerary.note("named", place)
            yield from named.rules.items()
            yield workspace.own, replace(event, text=named.rest)
        elif event.kind != "summary" or OFF not in itinerary.visited:
            yield from placement.parts.items()
