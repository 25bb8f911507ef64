"""The hook's side of procedures: ask before a command, and record how it went.

Memory asks. It never approves a command, never refuses one for good and never runs one.
"""

import json
import os
from dataclasses import replace

from memhooks.base import files
from memhooks.base.events import Channel, Event, Reply
from memhooks.base.model import exact_hash
from memhooks.procedures import observer
from memhooks.procedures.fingerprint import Fingerprint, UnreadableError
from memhooks.procedures.verdict import Concern, LineContext, Verdict, judge
from memhooks.recall.frame import defused, frame
from memhooks.shell.error_reading import error_lines, signature
from memhooks.shell.outcome import outcome_of
from memhooks.store.intake import clean_text
from memhooks.store.journal import Journal
from memhooks.store.notices import tell_user
from memhooks.store.store import Store

MAX_REASON = 1500


def before_command(
    store: Store, journal: Journal, event: Event, channel: Channel, is_held: bool = False
) -> Reply:
    """A call that `is_held` already will not run, so a question to the user waits for its retry."""
    if is_held and channel.ask:
        return Reply()
    context = LineContext(store, event.cwd)
    verdict = Verdict()
    if any(map(context.guarding, context.commands(event.command))):
        verdict = judge(context, event.command, journal.events())
    reply = _reply(verdict, journal, event, channel) if verdict.concerns else Reply()
    if is_held:
        return Reply(hold=reply.hold)
    if reply.notice and not channel.notice:
        tell_user(store, reply.notice.removeprefix("memhooks: "))
    if not reply.hold:
        observer.begin(context, journal, event, verdict, is_asked=bool(reply.ask))
    return reply


def after_command(store: Store, journal: Journal, event: Event) -> None:
    event.outcome = outcome_of(event.command, event.exit_code, event.output, event.unfinished)
    if event.outcome == "failed":
        # Another worktree will read this line, so it does not name this one.
        event.data |= error_marks(event.output.replace(f"{store.project.root}/", "./"))
    observer.finish(store, journal, event)


def error_marks(output: str) -> dict[str, str]:
    """What learning needs of a failure, taken before the journal cuts the output."""
    stated = error_lines(output, failed=True)
    return {"error": signature(output, failed=True), "error_line": stated[0]} if stated else {}


def _reply(verdict: Verdict, journal: Journal, event: Event, channel: Channel) -> Reply:
    reason = defused(clean_text(verdict.reason))[:MAX_REASON]
    questions = [concern for concern in verdict.concerns if concern.level == "ask"]
    if not questions:
        return Reply(frame("About this command:", [reason]) if channel.context else "")
    if channel.ask and not all(concern.tentative for concern in questions):
        journal.append(replace(event, kind="held", text=reason, data={"asked": "user"}))
        if verdict.near_misses:
            question = "does that count? A yes runs this, and is remembered."
            return Reply(ask=f"memhooks: {reason.removesuffix('.')}: {question}")
        return Reply(ask=f"memhooks: {reason} Run it anyway?")
    if channel.hold and _holds_once(questions, journal, event):
        journal.append(replace(event, kind="held", text=reason))
        return Reply(
            hold=f"memhooks held this command once. {reason} Put that right first, or, if it does "
            "not apply, run the same command again: it will go through and the user will be told."
        )
    command = clean_text(questions[0].situation.command.text)[:80]
    notice = f"memhooks: the agent went ahead with `{command}`. {reason}"
    unheard = channel.context and not channel.hold
    return Reply(frame("About this command:", [reason]) if unheard else "", notice)


def _holds_once(questions: list[Concern], journal: Journal, event: Event) -> bool:
    """False if this session was already held at these commands, on this content."""
    asked = sorted({(q.procedure.page, q.situation.command.words) for q in questions})
    key = exact_hash(ascii((event.subagent, asked)).encode())[:12]
    path, worktree = journal.file("held", key), questions[0].situation.worktree
    was_held = os.path.exists(path)
    try:
        if was_held:
            held_on = Fingerprint(**json.loads(path.read_bytes()))
            if not worktree.changed_since(held_on):
                return False
        content = worktree.now
    except (UnreadableError, OSError, ValueError, TypeError):
        if was_held:
            return False
        content = Fingerprint()
    try:
        journal.store.home.create()
        files.write_atomically(path, json.dumps(vars(content)), flush=False)
    except OSError:
        return False  # a hold that cannot be remembered would never end
    return True
