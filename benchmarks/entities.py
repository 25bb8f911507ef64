"""How extraction, the graph and the search for namesakes grow with their input.

python -m benchmarks.entities
"""

import random
import tempfile
import time

from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.entities import graph, namesakes
from memhooks.entities.extract import extract
from memhooks.store.entities import relation_note
from memhooks.store.store import Store


def word(chance):
    return "".join(chance.choice("bdfgklmnprtv") + chance.choice("aiou") for _ in range(3)).title()


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return f"{time.perf_counter() - start:6.2f} s"


def main():
    print("memories  pages  namesakes     links  extract a line  sentences   extract")
    for size in (1_000, 4_000, 10_000):
        chance = random.Random(size)
        with tempfile.TemporaryDirectory() as folder:
            store = Store.open(Home.locate(f"{folder}/home"), folder)
            store.semantic = False
            people = [f"{word(chance)} {word(chance)}" for _ in range(size // 5)]
            notes = [relation_note(name, "knows", chance.choice(people)) for name in people]
            notes += [Note(f"Likes {word(chance)}", name) for name in people * 4]
            store.add_new(notes)
            extract(store, "Ana Silva works at Initech.")
            text = " ".join(
                f"{chance.choice(people[:50])} prefers {word(chance).lower()} tea."
                for _ in range(size // 4)
            )
            print(
                f"{size:8} {len(people):6}   {timed(namesakes.candidates, store)}",
                f" {timed(graph.links, store, people[0])}",
                f"       {timed(extract, store, f'{people[0]} works at Globex.')}",
                f"{size // 4:10}  {timed(extract, store, text)}",
            )


if __name__ == "__main__":
    main()
