"""The text files of a scope, taken as a whole: what history, sync and trust are about."""

Tree = dict[str, str]  # path within the scope -> text


def is_text(name: str) -> bool:
    return name == "FORMAT" or name.lower().endswith((".md", ".json", ".txt"))


def is_kept(name: str) -> bool:
    """Whether history and sync carry it. Hidden files belong to editors, or to git."""
    parts = name.replace("\\", "/").split("/")
    return is_text(name) and all(part and not part.startswith(".") for part in parts)


def decode(content: bytes) -> str:
    """`encode` gives the same bytes back, UTF-8 or not."""
    return content.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
