"""How much one user may ask of the server."""

from time import monotonic

MAX_BODY = 2**20
MAX_AT_ONCE = 2
MAX_STREAMS = 16
REQUESTS_A_MINUTE = 6000


class RateLimit:
    """A token bucket for each user, which holds a minute's requests and refills evenly."""

    def __init__(self, a_minute: int) -> None:
        self.a_minute = a_minute
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait(self, user: str) -> float:
        """Count a request and return 0, or return the seconds until one is allowed."""
        now, a_second = monotonic(), self.a_minute / 60
        left, then = self._buckets.get(user, (self.a_minute, now))
        left = min(self.a_minute, left + (now - then) * a_second)
        if left < 1:
            return (1 - left) / a_second
        self._buckets[user] = (left - 1, now)
        return 0
