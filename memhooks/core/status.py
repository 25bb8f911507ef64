"""That memhooks is working, and what it did."""

import os
import time
from dataclasses import replace

from memhooks.agents import plugins, status_line
from memhooks.base import files
from memhooks.base.model import DAY, iso
from memhooks.core.actor import Actor
from memhooks.hooks import health
from memhooks.store.journal import Journal
from memhooks.store.store import Store
from memhooks.views import status as views
from memhooks.views.status import DAYS as DAYS
from memhooks.views.status import Status as Status

LINE_SECONDS = 0.1  # that a status line may spend on bringing the index up to date


def status(actor: Actor) -> Status:
    actor.check_on()
    store = replace(actor.store, refresh_once=True, _index=None)
    sites = files.read_table(store.home.installs).get("sites", ())
    here = (site for site in sites if site["project"] in ("", str(store.project.root)))
    installed = list(dict.fromkeys(site["agent"] for site in here))
    if plugins.AGENT not in installed and plugins.enabled_plugin(store.project.root):
        installed.append(plugins.AGENT)
    last_hook = dict[str, str]()
    for (agent, _), at in sorted(health.last_fired(store.home).items(), key=lambda row: -row[1]):
        last_hook.setdefault(agent, iso(at))
    return views.status(store, installed, last_hook, _failures(store))


def line(stdin: bytes = b"") -> str:
    """For the session that an agent describes on stdin, or else for the working directory."""
    session, folders = status_line.read(stdin)
    stores = [Store.open(folder=f) for f in dict.fromkeys(folders) if os.path.isdir(f)]
    recording = (store for store in stores if store.is_off or Journal(store, session).path.exists())
    store = next(recording, None) or (stores[0] if stores else Store.open())
    store.deadline, store.refresh_once = time.monotonic() + LINE_SECONDS, True
    return views.line(store, session, _failures(store) >= health.PERSISTENT)


def _failures(store: Store) -> int:
    """Of hooks and background work, in the last day."""
    recent = (each for each in health.failures(store.home) if 0 <= time.time() - each.at < DAY)
    return sum(each.where != "command" for each in recent)
