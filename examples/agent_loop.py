"""Memory for an agent loop of your own: recall before each turn, capture after it.

Run it and type. `answer` only shows what a model would be given: put your model call there.
"""

import sys
import uuid

from memhooks import Memory


def answer(system: str, prompt: str) -> str:
    print(f"[system]\n{system}\n[user]\n{prompt}")
    return "Understood."


def main() -> None:
    memory = Memory(user="demo")
    session = uuid.uuid4().hex
    for prompt in filter(None, map(str.strip, sys.stdin)):
        reply = answer(f"You are a helpful assistant.\n{memory.context(prompt)}", prompt)
        memory.capture(prompt, reply, session)
        print(f"[assistant]\n{reply}")


if __name__ == "__main__":
    main()
