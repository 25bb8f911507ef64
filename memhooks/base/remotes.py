"""A repository's remotes, and whether two addresses name the same one."""

import os
import re
from pathlib import Path

_AZURE = (
    r"^(?:(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3|dev\.azure\.com)/([^/]+)"
    r"|^([^./]+)\.visualstudio\.com(?:/defaultcollection)?"
)


def plain_remote(url: str, base: Path) -> str:
    """One spelling for a remote's SSH and HTTPS addresses, with no credentials."""
    url = url.strip().removeprefix("file://")
    if os.path.isabs(url) or not re.match(r"[^/]+:", url):
        return as_remote(os.path.realpath(base / url))
    url, has_scheme = re.subn(r"^[\w+]+://", "", url)
    url = re.sub(r"^[^/]*@|\?.*", "", url)
    url = re.sub(r"^([^/:]+):\d*(?=/)" if has_scheme else r"^([^/:]+):/?", r"\1/", url)
    return re.sub("/+", "/", url).rstrip("/").removesuffix(".git").lower()


def as_remote(repository: Path | str) -> str:
    return str(repository).removesuffix(f"{os.sep}.git")


def is_same_repository(one: str, other: str) -> bool:
    """For two plain remotes, which may differ by an SSH alias or a host's several addresses."""
    if not one or os.path.basename(one) != os.path.basename(other):
        return False
    return one == other or _canonical(one) == _canonical(other)


def _canonical(remote: str) -> str:
    host, _, path = remote.partition("/")
    remote = f"{_ssh_host_name(host)}/{path}"
    if azure := re.match(_AZURE, remote):
        return f"dev.azure.com/{azure[1] or azure[2]}{remote[azure.end() :].replace('/_git/', '/')}"
    return re.sub(r"^(?:ssh|altssh|www)\.", "", remote)


def _ssh_host_name(alias: str) -> str:
    try:
        config = Path("~/.ssh/config").expanduser().read_text(errors="replace").lower()
    except (OSError, RuntimeError):
        return alias
    applies = False
    for keyword, value in re.findall(r"(?m)^[ \t]*(host|match|hostname)[ \t=]+(.+)", config):
        if keyword != "hostname":
            applies = keyword == "host" and alias in value.split()
        elif applies:
            return str(value).strip().strip('"')
    return alias


def git_settings(config: Path) -> dict[str, str]:
    """Read here: git may be slow, off a hook's PATH, or unwilling in another user's checkout."""
    settings, section = dict[str, str](), ""
    for line in os.fsdecode(config.read_bytes()).splitlines() if config.exists() else ():
        if header := re.match(r'\s*\[([\w.-]+)(?:\s+"(.*)")?\]', line):
            section = ".".join(filter(None, [header[1].lower(), header[2]]))
        elif entry := re.match(r"\s*([\w-]+)\s*=(.*)", line):
            pieces = re.findall(r'\\.|"(?:\\.|[^"\\])*"|[;#].*|.', entry[2])
            value = "".join(piece for piece in pieces if piece[0] not in ";#").strip()
            settings.setdefault(f"{section}.{entry[1].lower()}", re.sub(r'\\(.)|"', r"\1", value))
    return settings
