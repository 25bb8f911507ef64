"""Settings, and switching memhooks off and on."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from memhooks.base import config
from memhooks.core.actor import Actor


def read(actor: Actor) -> dict[str, Any]:
    """Every setting with its value."""
    return asdict(actor.store.config)


def change(actor: Actor, name: str, value: object) -> None:
    config.save_setting(actor.store.home, name, value)
    actor.announce(f"changed the setting {config.setting_name(name)}: see `memhooks config`")


def off(actor: Actor, project: bool = False) -> None:
    """Stop recording and injecting, everywhere or in this project."""
    config.switch(actor.store.home, on=False, project=_here(actor) if project else None)


def on(actor: Actor, project: bool = False) -> bool:
    """Undo `off`. Returns False if another setting still keeps memhooks off here."""
    config.switch(actor.store.home, on=True, project=_here(actor) if project else None)
    return not actor.store.is_off


def _here(actor: Actor) -> tuple[str, Path]:
    return actor.store.project.id, actor.store.project.root
