"""What the tests of distilling share: a correction made in passing, and a model's note on it."""

import json

from tests.hooking import Agent

CORRECTION = "no don't add a dep for that, we have zero deps and we're keeping it that way"
NO_DEPS = {
    "kind": "preference",
    "text": "Don't add a dep: we have zero deps and are keeping it that way.",
    "quote": "we have zero deps and we're keeping it that way",
    "on": ["npm install"],
    "files": ["package.json"],
    "cues": ["pull in a library", "is there a package for this", "use lodash"],
}


def reply(*notes, **others):
    return json.dumps({"notes": notes, **others})


def corrected(home, repo, words=CORRECTION, *, ends=True, **options):
    agent = Agent(home, repo, **options)
    agent.prompt("parse the dates")
    agent.run("npm install dayjs")
    agent.stop("I added dayjs.")
    agent.prompt(words)
    agent.edit("src/dates.js")
    agent.stop("Parsed by hand.")
    if ends:
        agent.send("SessionEnd")
    return agent


def distilled(store):
    """The notes in force that came from a model."""
    notes = store.index().notes()
    return [n for n in notes if n.holds() and n.metadata.get("distilled")]
