"""A git repository of ours, read and written as whole trees, without the user's git settings."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from memhooks.base import files, git
from memhooks.store.texts import Tree, decode, encode, is_kept

BLOBS_AT_ONCE = 200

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
_NO_USER_SETTINGS = {
    "HOME": os.devnull,
    "XDG_CONFIG_HOME": os.devnull,
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_LITERAL_PATHSPECS": "1",
}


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
        env = {**_NO_USER_SETTINGS, "GIT_DIR": str(self.path)}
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

    def write(
        self, ref: str, tree: Tree, message: bytes, parent: str = "", changed: Sequence[str] = ()
    ) -> None:
        """Point the ref at a new commit of that tree.

        Naming all that `changed` since the parent spares git the rest, whose cost is quadratic.
        """
        stream = [f"commit {ref}\ncommitter memhooks <memhooks@localhost> ".encode()]
        stream += [b"%d +0000\n" % time.time(), data(message)]
        if parent:
            stream.append(f"from {parent}\n".encode())
        if changed:
            stream += [f"D {_quoted(name)}\n".encode() for name in changed if name not in tree]
            tree = {name: tree[name] for name in changed if name in tree}
        else:
            stream.append(b"deleteall\n")
        for name, text in tree.items():
            if (blob := blob_id(text)) in self._held:
                stream.append(f"M 100644 {blob} {_quoted(name)}\n".encode())
            else:
                stream += [f"M 100644 inline {_quoted(name)}\n".encode(), data(encode(text))]
        self.load(b"".join(stream))

    def load(self, stream: bytes) -> None:
        """Feed `git fast-import`. A stream that is cut short changes no ref."""
        self.run("fast-import", "--quiet", "--force", "--done", stdin=stream + b"done\n")


def blob_id(text: str) -> str:
    content = encode(text)
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _quoted(name: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(name)) + '"'
