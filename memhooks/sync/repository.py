"""A git repository of ours, read and written as whole trees, without the user's git settings."""

import hashlib
import os
import re
import time
from ast import literal_eval
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memhooks.base import files, git
from memhooks.store.texts import Tree, decode, encode, is_kept

BLOBS_AT_ONCE = 200

_MESSAGE_OR_PATH = re.compile(rb"(?m)^(?:data (?P<size>\d+)|(?P<verb>M \d+ \w+ |D )(?P<path>.+))$")
_CONFIG = f"""\
[core]
\trepositoryformatversion = 0
\tlogAllRefUpdates = false
\thooksPath = {os.devnull}
\tfsmonitor = false
\tfsync = committed
[gc]
\tauto = 256
\tautoDetach = false
"""
_SETTINGS = {  # none of the user's
    "HOME": os.devnull,
    "XDG_CONFIG_HOME": os.devnull,
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    # Left in their pack, the versions of a page are differences, and not each compressed whole.
    "GIT_CONFIG_PARAMETERS": "'fastimport.unpackLimit=0'",
    "GIT_LITERAL_PATHSPECS": "1",
}


class NewCommit(NamedTuple):
    message: bytes
    at: float
    changed: dict[str, str | None]  # the text of each file; None if it is deleted


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._held: set[str] = set()  # blobs that need not be written again

    def exists(self) -> bool:
        return (self.path / "HEAD").exists()

    def create(self) -> None:
        """Make the repository by hand, since `git init` would apply the user's settings."""
        if not self.exists():
            for folder in ("objects/info", "refs/heads"):
                (self.path / folder).mkdir(parents=True, exist_ok=True)
            files.write_atomically(self.path / "config", _CONFIG, flush=False)
            files.write_atomically(self.path / "HEAD", "ref: refs/heads/main\n")

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        env = {**_SETTINGS, "GIT_DIR": str(self.path)}
        return git.run(self.path.parent, *arguments, stdin=stdin, env=env)

    def resolve(self, ref: str) -> str:
        """The commit that a full ref name points to; empty if there is no such ref."""
        return self.run("for-each-ref", "--format=%(objectname)", ref).decode().strip()

    def listing(self, commit: str) -> dict[str, str]:
        """The blob of each file. Links, and paths that we would never write, are left out."""
        found = {}
        for entry in self.run("ls-tree", "-rz", commit).split(b"\0")[:-1] if commit else ():
            details, _, name = os.fsdecode(entry).partition("\t")
            if details.startswith("100") and is_kept(name):
                found[name] = details.split()[2]
        self._held.update(found.values())
        return found

    def names(self) -> set[str]:
        """The path of every file that was ever committed."""
        output = self.run("log", "--all", "--format=", "--name-only", "--no-renames", "-z")
        return set(filter(None, os.fsdecode(output).split("\0")))

    def read(self, commit: str) -> Tree:
        listing = self.listing(commit)
        texts = dict(self.blobs(set(listing.values())))
        return {name: texts[blob] for name, blob in listing.items()}

    def blobs(self, ids: Iterable[str]) -> Iterator[tuple[str, str]]:
        waiting = iter(ids)
        while batch := list(islice(waiting, BLOBS_AT_ONCE)):
            output, start = self.run("cat-file", "--batch", stdin="\n".join(batch).encode()), 0
            for blob in batch:
                body = output.index(b"\n", start) + 1
                if not (size := output[start:body].split()[-1]).isdigit():
                    raise git.GitError(f"{self.path} is damaged: delete it to start a new history")
                start = body + int(size) + 1
                yield blob, decode(output[body : start - 1])

    def write(self, ref: str, tree: Tree, message: bytes, parent: str = "") -> None:
        """Point the ref at a new commit of that tree."""
        files = (self._file(name, text) for name, text in tree.items())
        self.load(b"".join([_header(ref, message, time.time(), parent), b"deleteall\n", *files]))

    def append(self, ref: str, parent: str, commits: Iterable[NewCommit]) -> None:
        """Add commits to a branch. Naming only what changed spares git a quadratic cost."""
        stream: list[bytes] = []
        for message, at, changed in commits:
            stream.append(_header(ref, message, at, "" if stream else parent))
            stream += (self._file(name, text) for name, text in changed.items())
        self.load(b"".join(stream))

    def _file(self, name: str, text: str | None) -> bytes:
        if text is None:
            return f"D {_quoted(name)}\n".encode()
        if (blob := blob_id(text)) in self._held:
            return f"M 100644 {blob} {_quoted(name)}\n".encode()
        return f"M 100644 inline {_quoted(name)}\n".encode() + data(encode(text))

    def load(self, stream: bytes) -> None:
        """Feed `git fast-import`. A stream that is cut short changes no ref."""
        self.run("fast-import", "--quiet", "--force", "--done", stdin=stream + b"done\n")


def blob_id(text: str) -> str:
    content = encode(text)
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def with_names_changed(stream: bytes, moves: dict[str, str]) -> bytes:
    """The output of `fast-export --no-data`, with other paths in its trees and messages."""
    parts, position = [], 0
    while found := _MESSAGE_OR_PATH.search(stream, position):
        parts.append(stream[position : found.start()])
        if found["size"]:
            position = found.end() + 1 + int(found["size"])
            message = os.fsdecode(stream[found.end() + 1 : position])
            for name, new in moves.items():
                message = message.replace(name, new)
            parts.append(data(os.fsencode(message)))
        else:
            position, path = found.end(), found["path"]
            name = os.fsdecode(literal_eval(f"b{path.decode()}") if path[:1] == b'"' else path)
            parts.append(found["verb"] + _quoted(moves.get(name, name)).encode())
    return b"".join([*parts, stream[position:]])


def _header(ref: str, message: bytes, at: float, parent: str) -> bytes:
    start = f"commit {ref}\ncommitter memhooks <memhooks@localhost> {int(at)} +0000\n"
    return start.encode() + data(message) + (f"from {parent}\n".encode() if parent else b"")


def _quoted(name: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(name)) + '"'
