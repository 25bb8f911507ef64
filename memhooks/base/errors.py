"""The errors that entry points show to the user without a traceback."""


class MemhooksError(Exception):
    """Something the user can put right; the message names the cause."""


class NotFoundError(MemhooksError):
    """No memory, page, card or procedure goes by that name."""


class OffError(MemhooksError):
    """An agent called while memhooks is off."""


class ForbiddenError(MemhooksError):
    """The caller may see this, but not change it."""


class StaleError(MemhooksError):
    """It has changed since the caller read it. `present` is its record now."""

    def __init__(self, message: str, present: dict[str, object]) -> None:
        super().__init__(message)
        self.present = present
