"""The one exception that entry points show to the user without a traceback."""


class MemhooksError(Exception):
    """Something the user can put right; the message names the cause."""


class NotFoundError(MemhooksError):
    """No memory, page, card or procedure goes by that name."""
