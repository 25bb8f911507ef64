"""Hands stdin to the warm process, or else does the work itself, and always exits 0 in time.

On the way to the warm process it imports only Python's own low-level modules.
"""

import _socket
import _thread
import marshal
import sys
import time

TIME_LIMIT = 1.8
MAX_STDIN = 32 << 20

system = __import__("nt" if sys.platform == "win32" else "posix")


def give_up(home: str, where: str) -> None:
    time.sleep(TIME_LIMIT)
    try:
        with open(home + "/run/failures.log", "a") as log:
            message = f"it was not done in {TIME_LIMIT} s, and gave up"
            log.write(f'{{"at": {time.time()}, "where": "{where}", "message": "{message}"}}\n')
    finally:
        system._exit(0)


def ask_warm(home: str, request: tuple[object, ...]) -> bytes | None:
    """Its reply, or None if it has not taken the event and now never will."""
    try:
        system.chdir(home + "/run")  # a socket's path is limited to about 100 bytes
        link = _socket.socket(_socket.AF_UNIX)
        link.settimeout(0.4)
        link.connect("warm.sock")
        link.sendall(marshal.dumps(request))  # type: ignore[arg-type]
        link.shutdown(_socket.SHUT_WR)
        try:
            reply = link.recv(1 << 16)
        except TimeoutError:
            # From here its first byte cannot be sent, and it works only after sending that.
            link.shutdown(_socket.SHUT_RD)
            reply = link.recv(1 << 16)
    except (OSError, AttributeError):
        return None
    if not reply:
        return None
    link.settimeout(None)
    while more := link.recv(1 << 16):
        reply += more
    return reply[1:]


def main() -> None:
    if sys.platform == "win32":
        env = {name.upper().encode(): value.encode() for name, value in system.environ.items()}
    else:
        env = system.environ
    home, agent, event = [*sys.argv, ""][1:4]
    home = env.get(b"MEMHOOKS_HOME", b"").decode("utf-8", "surrogateescape") or home
    _thread.start_new_thread(give_up, (home, f"{agent} {event}"))
    stdin = sys.stdin.buffer.read(MAX_STDIN)
    if len(stdin) == MAX_STDIN or env.get(b"MEMHOOKS_OFF", b"0") not in (b"", b"0"):
        return
    try:
        cwd = system.getcwd()
    except OSError:
        cwd = "/"
    call, warm = (agent, event, stdin, env, cwd), env.get(b"MEMHOOKS_WARM") != b"0"
    reply = ask_warm(home, ("hook", sys.argv[0], call)) if warm else None
    if reply is None:
        import os
        import site

        os.chdir(cwd)
        site.main()
        top = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
        sys.path.append(os.path.join(top, "..", "..") if top.endswith("_bundled") else top)
        from memhooks.warm.cold import answer_cold

        answer_cold(home, call, warm)
    else:
        system.write(1, reply)


def run() -> None:
    try:
        main()
    except BaseException as error:
        print(f"memhooks: {error!r}", file=sys.stderr, flush=True)
    system._exit(0)
