"""What redaction lets through, masks needlessly and costs: `python -m benchmarks.secrets [--show]`.

Generated secrets are put into every form in tests/data/secrets. `--show` prints each leak, and each
mask in the real transcripts and prompts, to be read.
"""

import base64
import json
import random
import string
import sys
import time
import uuid
from collections import Counter

from memhooks.base.secrets.redaction import redact
from memhooks.base.secrets.values import MASK
from tests.support import ROOT, SHARED

DATA = ROOT / "tests/data/secrets"
ALNUM = string.ascii_letters + string.digits
WORDS = ("Summer", "Rain", "Tiger", "Maple", "Orbit", "Velvet", "Copper", "Harbor")


def drawn(alphabet, shortest, longest):
    return lambda rng: "".join(rng.choices(alphabet, k=rng.randint(shortest, longest)))


def memorable(rng):
    return rng.choice(".-_!@").join(rng.sample(WORDS, 2)) + str(rng.randint(1, 2030))


KEYS = (
    drawn(ALNUM, 24, 48),
    drawn("0123456789abcdef", 32, 32),
    drawn(ALNUM + "-_", 32, 64),
    lambda rng: base64.b64encode(rng.randbytes(rng.choice([24, 32]))).decode(),
)
GENERATORS = {
    "<KEY>": KEYS,
    "<PASSWORD>": (
        *KEYS,
        drawn(ALNUM, 10, 20),
        drawn(ALNUM + "!@#$%^&*", 12, 24),
        drawn(ALNUM + string.punctuation, 12, 32),
        drawn(string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", 50, 50),  # Django's
        lambda rng: str(uuid.UUID(int=rng.getrandbits(128))),
        memorable,
    ),
}


def cases(name):
    """A case a line, with ⏎ for a line break."""
    return [line.replace("⏎", "\n") for line in (DATA / name).read_text("utf-8").splitlines()]


def leaks(form, count, seed=0):
    """What redaction gave, for each secret of which four characters in a row are left."""
    rng, slot = random.Random(f"{seed}{form}"), next(slot for slot in GENERATORS if slot in form)
    before = form.partition(slot)[0]
    for number in range(count):
        secret = GENERATORS[slot][number % len(GENERATORS[slot])](rng)
        for quote in "\"'`":  # nobody writes a quote, unescaped, between two of its kind
            if before.rpartition("\n")[2].count(quote) % 2:
                secret = secret.replace(quote, "")
        masked, frame = redact(form.replace(slot, secret)), form.replace(slot, MASK)
        parts = (secret[at : at + 4] for at in range(len(secret) - 3))
        if any(part in masked and part not in frame for part in parts):
            yield masked


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def real_texts():
    for path in sorted(path for path in (SHARED / "data").rglob("*") if path.is_file()):
        text = path.read_text("utf-8", "replace")
        for row in text.split("\n") if path.suffix == ".jsonl" else [text]:
            try:
                yield from strings(json.loads(row))
            except ValueError:
                yield row


def main(show):
    forms = cases("forms.txt")
    leaked = [masked for form in forms for masked in leaks(form, 200)]
    print(f"{len(leaked)} of {200 * len(forms):,} secrets leak, in {len(forms)} forms")
    harmed = [redact(text) for text in cases("harmless.txt") if redact(text) != text]
    print(f"{len(harmed)} of {len(cases('harmless.txt'))} harmless texts are changed")
    texts = list(dict.fromkeys(real_texts()))
    started = time.process_time()
    results = list(map(redact, texts))
    seconds, size = time.process_time() - started, sum(map(len, texts)) or 1
    changed = Counter()
    for text, result in zip(texts, results, strict=True):
        if text != result:
            lines = set(text.split("\n"))
            changed.update(line for line in result.split("\n") if line not in lines)
    print(f"{len(changed)} distinct lines are changed in {size / 1e6:.1f} MB of real text")
    print(f"{seconds / size * 2e7:.2f} ms of CPU for 20 KB")
    for line in [*leaked, *harmed, *changed] if show else ():
        at = max(0, line.find(MASK))
        print(repr(line[max(0, at - 70) : at + 70]))


if __name__ == "__main__":
    main("--show" in sys.argv)
