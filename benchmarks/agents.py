"""Each agent's prompt and tool hook as whole processes, and the part that differs between them."""

import json
import time
import timeit
from functools import partial

from benchmarks.rig import options_parser, prompts, rig
from memhooks.agents import wire
from memhooks.agents.hosts import host_ids, load
from memhooks.base.events import Reply
from memhooks.install.canary import sample_payload
from memhooks.install.command_lines import command_line, hook_words

ROUNDS = 20


def calls(bench, prompt):
    for host in map(load, host_ids()):
        for kind in ("prompt", "command"):
            if rule := next((rule for rule in host.events if rule["kind"] == kind), None):
                payload = sample_payload(host.fields | rule, bench.repo, prompt)
                yield host.id, kind, rule["on"], json.dumps(payload).replace("canary", host.id)


def translate(agent, event, stdin):
    return wire.encode(wire.decode(agent, event, stdin.encode(), {}, "/"), Reply(context="Note"))


def main():
    options = options_parser(__doc__).parse_args()
    size = options.sizes[-1]
    with rig() as bench:
        bench.seed(size, options)
        bench.cli("install", "claude-code")
        bench.cli("search", "starts the warm process")
        bench.wait_until_warm()
        for prompt in prompts(size)[:ROUNDS]:
            for agent, kind, event, stdin in calls(bench, prompt):
                line = command_line([*hook_words(bench.home.path, agent), event], "sh")
                bench.time(f"{agent} {kind}", partial(bench.run, ["/bin/sh", "-c", line], stdin))
        bench.report()
        actions = [partial(translate, a, event, stdin) for a, _, event, stdin in calls(bench, "x")]
    times = [timeit.timeit(action, timer=time.process_time, number=1000) for action in actions]
    print(f"decoding and encoding: {min(times) * 1000:.0f} to {max(times) * 1000:.0f} µs")


if __name__ == "__main__":
    main()
