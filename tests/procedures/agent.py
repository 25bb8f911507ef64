"""A session that goes through the real hook handlers. No command is ever run."""

import itertools
import time

from memhooks.base.events import Channel, Event
from memhooks.hooks.handlers import handle
from memhooks.store.journal import Journal

HEADLESS = Channel(context=True, notice=True, hold=True)
ATTENDED = Channel(context=True, notice=True, hold=True, ask=True)
_numbers = itertools.count()


class Agent:
    def __init__(self, store, channel=HEADLESS):
        self.store, self.channel = store, channel
        self.journal = Journal(store, f"s{next(_numbers)}")

    @property
    def events(self):
        return list(self.journal.events())

    def send(self, kind, **fields):
        fields.setdefault("cwd", str(self.store.project.root))
        event = Event(kind, "claude-code", self.journal.session, time.time(), **fields)
        return handle(self.store, self.journal, event, self.channel)

    def propose(self, command):
        return self.send("before_command", command=command, call=f"c{next(_numbers)}")

    def run(self, command, exit_code=0, output="", meanwhile=lambda: None, **fields):
        """Insists, if the gate holds it. Returns what the hook said afterwards."""
        call = f"c{next(_numbers)}"
        if self.send("before_command", command=command, call=call).hold:
            self.send("before_command", command=command, call=call)
        meanwhile()
        fields |= {"exit_code": exit_code, "output": output}
        return self.send("command", command=command, call=call, **fields)

    def write(self, name, text="changed\n"):
        path = self.store.project.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
