"""A live session's events, handled in each repository that they concern."""

import os
from dataclasses import replace

from memhooks.base.events import (
    HANDED_OVER,
    PRIVATE,
    TALK,
    TURN_ENDS,
    UNPLACED,
    Channel,
    Event,
    Reply,
    is_opening,
)
from memhooks.base.project import Project
from memhooks.hooks.handlers import as_kept, handle
from memhooks.hooks.itinerary import (
    OFF,
    Itinerary,
    edits_own,
    last_turn,
    requests_for,
    without_talk,
)
from memhooks.hooks.placing import TOOL_EVENTS, Placement, Workspace
from memhooks.hooks.shared_journal import SharedJournal
from memhooks.hooks.slash_commands import reports_slash_command
from memhooks.hooks.telling import lines, tell
from memhooks.store.journal import Journal
from memhooks.store.store import Store

MAX_ASKED = 3  # repositories whose memories one prompt recalls


class Session:
    """It serves one event. A session that stays in its own project goes straight to `handle`."""

    def __init__(self, store: Store, workspace: Workspace, name: str) -> None:
        self.store, self.workspace, self.own = store, workspace, store.project
        self.journal = SharedJournal(store, name, self._all_journals)
        self.itinerary = Itinerary.read(self.journal)
        self.journals = {self.own: self.journal}
        self.due: list[Store] = []  # those with work for the background

    @property
    def failure(self) -> Exception | None:
        return next(filter(None, (journal.failure for journal in self.journals.values())), None)

    @property
    def stores(self) -> list[Store]:
        """Those that this event was handled in."""
        return [journal.store for journal in self.journals.values()]

    def handle(self, event: Event, channel: Channel) -> Reply:
        placement = self.workspace.place(event)
        if not (placement.parts or placement.is_private):
            return Reply()
        if event.kind == "stop" and reports_slash_command(self.journal):
            return Reply()
        if not placement.parts:  # not even the folder is kept
            event.cwd = str(self.own.root)
        if placement.is_private and not is_opening(event) and self.itinerary.note("read", OFF):
            self._erase_turn()
        if event.kind in TOOL_EVENTS:
            reply = self._on_tool(event, placement, channel)
        elif is_opening(event):
            reply = self._on_prompt(event, placement.is_private, channel)
        elif event.kind == "start":
            reply = self._on_start(event, channel)
        elif event.kind == "slash_command":
            reply = self._on_slash_command(event, channel)
        elif event.kind in TURN_ENDS and self.itinerary.visited:
            reply = self._end_turn(event, channel)
        elif self.itinerary.is_private or (
            event.kind == "summary" and OFF in self.itinerary.visited
        ):
            reply = Reply()
        else:
            reply = self._handle_in(self.own, event, channel)
        self.itinerary.save(self.journal)
        return reply

    def _journal_in(self, project: Project) -> Journal:
        if project not in self.journals:
            store = replace(self.store, project=project, _index=None)
            self.journals[project] = SharedJournal(store, self.journal.session, self._all_journals)
        return self.journals[project]

    def _all_journals(self) -> list[Journal]:
        others = self.workspace.others_at(self.itinerary.visited)
        return [self.journal, *map(self._journal_in, others)]

    def _on_start(self, event: Event, channel: Channel) -> Reply:
        if self.itinerary.briefed and not event.subagent and event.text not in ("resume", "fork"):
            self.itinerary.note("emptied")
        reply = self._handle_in(self.own, event, channel)
        if event.text == "compact":  # it goes on with its task, wherever that is
            turn = self.itinerary.turn
            places = turn.get("worked") or turn.get("owner") or self.itinerary.previous
            for project in self.workspace.members_at(places)[-1:]:
                reply = _joined(reply, self._brief(project, event, channel))
        is_new = event.text in ("startup", "clear") and not event.subagent
        if is_new and channel.context and (members := self.workspace.members()):
            from memhooks.resume.briefing import brief_on_members

            stores = [Store(self.store.home, project) for project in members]
            reply.context = lines(reply.context, brief_on_members(self.journal, event, stores))
        return reply

    def _on_slash_command(self, event: Event, channel: Channel) -> Reply:
        """It acts on the repository that the last turn was about, if there was just one."""
        owners = self.workspace.members_at(self.itinerary.turn.get("owner", ()))
        if len(owners) != 1:
            return self._handle_in(self.own, event, channel)
        self.journal.append(replace(event, text=""))
        reply = self._handle_in(owners[0], event, channel)
        return replace(reply, notice=f"In {owners[0].name}: {reply.notice}")

    def _on_prompt(self, event: Event, is_private: bool, channel: Channel) -> Reply:
        itinerary = self.itinerary
        if itinerary.visited:
            if itinerary.turn and "owner" not in itinerary.turn:  # it was interrupted
                self._end_turn(replace(event, kind="end", text="", data={}), Channel())
            itinerary.note("prompt")
        if not (is_private or self.workspace.has_members):
            return self._handle_in(self.own, event, channel)
        from memhooks.hooks.naming import read_prompt

        event.text = as_kept(event.text)
        named = read_prompt(self.workspace, event)
        for place in [OFF] if is_private else named.subjects:
            itinerary.note("named", place)
        if itinerary.is_private:
            return self._handle_in(self.own, replace(event, text="", data={PRIVATE: True}), channel)
        for project, rules in named.rules.items():
            self._copy(project, rules)
        own = replace(event, text=named.rest, data=event.data | {UNPLACED: True})
        reply = self._handle_in(self.own, own, channel)
        asked = named.mentioned or self.workspace.members_at(itinerary.previous)
        for project in asked[:MAX_ASKED]:
            itinerary.note("entered", str(project.root))
            reply = _joined(reply, self._brief(project, event, channel))
            reply = _joined(reply, self._tell_from(project, event, channel))
        return reply

    def _on_tool(self, event: Event, placement: Placement, channel: Channel) -> Reply:
        itinerary, reply = self.itinerary, Reply()
        worked = len(itinerary.turn.get("worked", ()))
        itinerary.follow(self.workspace, placement)
        for project, works in placement.visited.items():
            if works or self.workspace.is_member(project):
                reply = _joined(reply, self._brief(project, event, channel))
        for project in self.workspace.members_at(itinerary.turn.get("worked", [])[worked:]):
            self._join_turn(project)
        for project, part in placement.parts.items():
            reply = _joined(reply, self._handle_in(project, replace(part), channel))
        # The rules of a folder apply to all that is below it.
        is_below = any(self.workspace.holds(project.root) for project in placement.visited)
        for project in [*placement.visited, *[self.own] * is_below]:
            if project not in placement.parts and not placement.is_private:
                reply = _joined(reply, self._tell_from(project, event, channel))
        if reply.hold:  # context would come only with a result, and there is none
            return Reply(notice=reply.notice, hold=lines(reply.hold, reply.context))
        return reply

    def _end_turn(self, end: Event, channel: Channel) -> Reply:
        itinerary, turn, reply = self.itinerary, last_turn(self.journal.events()), Reply()
        was_over = "owner" in itinerary.turn and end.kind != "stop"
        owners = [] if was_over else itinerary.owners(self.own, turn)
        for root in owners:
            itinerary.note("owner", root)
        if itinerary.is_private:
            self._erase_turn()
            end.text, turn = "", last_turn(self.journal.events())
        end.data |= itinerary.worked_in(turn)
        worked = [] if was_over else itinerary.turn.get("worked") or owners
        for project in self.workspace.members_at(worked):
            if itinerary.note("worked", str(project.root)):
                self._join_turn(project)
            copied = {event.at for event in last_turn(self._journal_in(project).events())}
            for said in turn:
                if said.kind in TALK and said.kind != "stop" and said.at not in copied:
                    self._copy(project, said)
            own_end = replace(end, data=dict(end.data))
            reply = _joined(reply, self._handle_in(project, own_end, channel))
        others = self._all_journals()[1:]
        self.due += [journal.store for journal in others if os.path.exists(journal.path)]
        if "owner" in itinerary.turn and not edits_own(turn):
            end.data[HANDED_OVER] = True
        return _joined(self._handle_in(self.own, end, channel), reply)

    def _join_turn(self, project: Project) -> None:
        from memhooks.resume.turn_marks import open_turn

        journal = self._journal_in(project)
        is_first = not any(map(is_opening, journal.events()))
        for request in requests_for(self.journal.events(), is_first):
            self._copy(project, request)
            open_turn(journal, request.at)

    def _copy(self, project: Project, said: Event) -> None:
        there = replace(said, worktree=str(project.root), branch=project.branch())
        self._journal_in(project).append(there)

    def _erase_turn(self) -> None:
        since = next((event.at for event in last_turn(self.journal.events())), 0.0)
        for journal in self._all_journals():
            if events := journal.events():
                journal.rewrite(without_talk(events, since))

    def _brief(self, project: Project, event: Event, channel: Channel) -> Reply:
        """Its profile and card, once for each context."""
        journal, key = self._journal_in(project), f"{project.root} {event.subagent}"
        if not (
            channel.context and _has_memory(journal.store) and self.itinerary.note("briefed", key)
        ):
            return Reply()
        ends = (past for past in journal.events() if past.kind in TURN_ENDS)
        source = "compact" if any(end.worktree == str(project.root) for end in ends) else "startup"
        start = Event("start", event.agent, event.session, event.at, event.cwd, event.subagent)
        return self._handle_in(project, replace(start, text=source), channel)

    def _handle_in(self, project: Project, event: Event, channel: Channel) -> Reply:
        journal = self._journal_in(project)
        reply = handle(journal.store, journal, event, self._channel_in(project, channel))
        return self._labelled(project, reply)

    def _tell_from(self, project: Project, event: Event, channel: Channel) -> Reply:
        """What its memories say of an event that it does not record."""
        journal = self._journal_in(project)
        if not _has_memory(journal.store):
            return Reply()
        seen = _as_seen_from(journal.store, event)
        return self._labelled(
            project, tell(journal.store, journal, seen, self._channel_in(project, channel))
        )

    def _channel_in(self, project: Project, channel: Channel) -> Channel:
        """A host loads the rule files and its own memory only of the folder that it began in."""
        if project is self.own:
            return channel
        loaded = (os.path.join(self.own.root, name) for name in channel.rule_files)
        return replace(channel, sends_start=True, rule_files=tuple(loaded), own_memory_of="")

    def _labelled(self, project: Project, reply: Reply) -> Reply:
        if project is self.own:
            return reply
        from memhooks.recall.frame import headed

        name = self.own.relative(str(project.root))
        notice = reply.notice.replace("memhooks: ", f"memhooks, in {name}: ")
        context = headed(
            reply.context, f"From the memory of the repository {name}, for work there."
        )
        return replace(reply, context=context, notice=notice)


def _has_memory(store: Store) -> bool:
    return any(store.scope(name).folder.is_dir() for name in ("project", "team"))


def _as_seen_from(store: Store, event: Event) -> Event:
    """The event with its outcome, and with the files that it opened in that project."""
    paths = [store.project.relative(path, event.cwd) for path in event.files]
    seen = replace(event, files=[path for path in paths if not os.path.isabs(path)])
    if event.kind == "command":
        from memhooks.recall.due import files_opened
        from memhooks.shell.outcome import outcome_of

        seen.outcome = outcome_of(event.command, event.exit_code, event.output, event.unfinished)
        seen.files = [path for path in files_opened(store, event) if not os.path.isabs(path)]
    return seen


def _joined(first: Reply, second: Reply) -> Reply:
    return Reply(
        lines(first.context, second.context),
        lines(first.notice, second.notice),
        first.ask or second.ask,
        lines(first.hold, second.hold),
    )
