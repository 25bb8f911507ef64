"""How what was learned names the session that it came from."""

from memhooks.events import Event


def session_source(event: Event) -> str:
    return f"{event.agent} session {event.session[:8]}".strip()
