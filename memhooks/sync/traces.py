"""The words of a forgotten memory, wherever they are quoted."""

import re

from memhooks.store.bullet import escape
from memhooks.store.forgetting import FORGOTTEN, MIN_QUOTED, _as_json, _blot_out_quotes
from memhooks.store.index import open_index
from memhooks.store.store import Store


def blotted(content: str, text: str) -> str:
    if len(text := text.rstrip(".")) < MIN_QUOTED:
        return content
    pattern = "|".join(map(re.escape, dict.fromkeys((text, escape(text), _as_json(text)))))
    return re.sub(pattern, FORGOTTEN, content, flags=re.IGNORECASE)


def erase_traces(store: Store, text: str, scope: str) -> None:
    if len(quoted := text.rstrip(".")) >= MIN_QUOTED:
        _blot_out_quotes(store, quoted)
    index = store.index
    index.scrub()
    if scope == "user":
        for path in set(store.home.cache.glob("*.sqlite")) - {index.path}:
            open_index(path).delete()
