"""Which project an event belongs to, whether a hook or a transcript tells of it."""

import os
from pathlib import Path

from memhooks.base.config import Config
from memhooks.base.events import Event
from memhooks.base.project import Project

TOOL_EVENTS = ("before_command", "command", "tool", "read", "edit")


def project_for(event: Event, own: Project, here: Project) -> Project:
    """A session stays with its own project when the agent wanders off.

    What it does inside another repository, though, is that repository's business.
    """
    works_there = here.git_dir is not None and event.kind in TOOL_EVENTS
    return here if works_there or here.id == own.id else own


def is_off_in(config: Config, project: Project, folder: str | Path) -> bool:
    """A folder can be switched off by itself, within a project that is on."""
    if not config.off_projects:
        return config.off
    return config.is_off(project.id, Path(os.path.realpath(folder)))
