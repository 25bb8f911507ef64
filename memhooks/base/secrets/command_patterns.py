"""Secrets that are known by the command or statement that takes them."""

from collections.abc import Iterator

from memhooks.base.secrets.values import (
    Hints,
    Span,
    is_literal,
    is_ordinary,
    line_before,
    looks_chosen,
    looks_random,
    pattern,
    places,
    value_at,
    whole,
)

_SPACE = r"(?:[ \t]|\\\r?\n){1,40}+"
_WORD = r"(?:'[^'\n]{0,200}'|\"[^\"\n]{0,200}\"|[^\s;|&]){1,200}+"
_THEN = rf"(?:{_SPACE}{_WORD}){{0,16}}?{_SPACE}"  # any arguments of the same command
_AFTER_USER = r"[\"'][^\"'\n]{1,128}[\"'], ?(?=[\"'])"
_AFTER_HOST_AND_USER = rf"[^,\n]{{1,200}}, ?{_AFTER_USER}"
_AFTER_PAYLOAD = r"(?:\{[^{}\n]{0,200}\}|\w{1,40}), ?(?=[\"'])"

# By the word that a command starts with, all that comes between that word and the secret.
_TAKES = {
    "curl": rf"{_THEN}(?:-[a-zA-Z]{{0,6}}[uU] ?|--(?:proxy-)?user[ =])[\"']?[^\s:]{{0,128}}:",
    "http ": r"(?:-\S{1,40} ){0,4}?(?:-a|--auth) [\"']?[^\s:]{1,128}:",
    "smbclient": rf"{_THEN}-U ?[\"']?[^\s%]{{1,128}}%",
    "mysql": rf"[\w-]{{0,8}}{_THEN}-p(?!\d+:)",
    "mariadb": rf"[\w-]{{0,8}}{_THEN}-p(?!\d+:)",
    "mongo": rf"\w{{0,7}}{_THEN}-p ?(?!\d+:)",
    "sshpass": r" -p ?",
    "redis-cli": rf"{_THEN}(?:-a|AUTH) ",
    "requirepass": r" ",
    "sqlcmd": rf"{_THEN}-P ?",
    "bcp ": rf"{_WORD}{_THEN}-P ?",
    "mosquitto_": rf"[ps]ub{_THEN}-P ",
    "ldap": rf"[a-z]{{3,8}}{_THEN}-w ",
    "zip ": r"(?:-\w{1,8} ){0,4}?-P ",
    "7z": rf"a? [aext]{_THEN}-p",
    "ssh-keygen": rf"{_THEN}-[NP] ",
    "openssl": rf"{_THEN}(?:-k |-pass(?:in|out|word)? pass:)",
    "htpasswd": rf" -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}}{_THEN}(?={_WORD} *(?:$|[\n;|&>]))",
    "rabbitmqctl": rf" (?:add_user|change_password) {_WORD} ",
    "-generic-password": rf"{_THEN}-w ",
    "http-basic.": rf"{_WORD} {_WORD} ",
    "lftp": rf"{_THEN}-u [\"']?[^\s,]{{1,128}},",
    "auth=(": _AFTER_USER,
    "identified ": r"(?i:(?:with \w{1,40} )?by) (?=['\"])",
    "convertto-securestring": r" (?:-String )?(?=['\"])",
    "put-parameter": rf"{_THEN}--value[ =]",
    "--secret-string": r"[ =]",
    "secret set": rf"{_THEN}(?:--body|-b|--value)[ =]",
    "secrets set": rf" [\"']?[\w:.]{{1,80}}[\"']? (?!-)(?={_WORD} *(?:$|[\n;|&]|-))",
    "config set": rf" --secret {_WORD} (?!--)",
}
# The same for those that take other things there too, so that it has to look like a secret.
_MAY_TAKE = {
    **dict.fromkeys(("auth(", "login(", "credential(", "credentials("), _AFTER_USER),
    **dict.fromkeys(("vault login", "cargo login", "wandb login", "snyk auth"), " "),
    **dict.fromkeys(("net user ", "env:set "), rf"{_WORD} "),
    **dict.fromkeys(("getconnection(", "mysqli(", "connect("), _AFTER_HOST_AND_USER),
    **dict.fromkeys(("jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode("), _AFTER_PAYLOAD),
    "curl ": rf"(?:{_WORD}{_SPACE}){{0,16}}?(?:-b|--cookie) [\"']?[\w.-]{{1,64}}=",
    "curl": rf"{_THEN}(?:-u|--user) [\"']?(?=[^\s:]{{16,200}}:[\"']?(?:\s|$))",
    "nuget push": rf"{_THEN}-k ",
    "--user": r"[ =][\"']?[^\s:]{1,128}:",
}
# Commands whose every NAME=VALUE is a secret.
_STORES = ("secrets set ", "secret create ", "create secret generic ", "kv put ")
_PAIR = r"\s(?:--from-literal=)?[\"']?[A-Za-z_][\w.-]{0,80}="
# "login" is an everyday word, so its -p counts only after a program that logs in.
_LOGIN = r"\b(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf|acr) $"
_READS_STDIN = (
    "-stdin", "--with-token", "sudo -s", "secret put", "secret set", "secret create",
    "secrets create", "secrets versions add", "env add", "chpasswd",
)  # fmt: skip
_ECHO = r"\b(?:echo(?: -n)?|printf(?: ['\"]?%s(?:\\n)?['\"]?)?) (?=\S.{0,200}\| ?[^|;&]*$)"
_HINTS = Hints((*_TAKES, *_MAY_TAKE, "login ", *_STORES, *_READS_STDIN))


def find(text: str, lowered: str) -> Iterator[Span]:
    if not (present := _HINTS.found_in(lowered)):
        return
    for word in present.intersection(_TAKES):
        for at in places(lowered, [word]):
            yield from _argument(text, _TAKES[word], at + len(word))
    for word in present.intersection(_MAY_TAKE):
        for at in places(lowered, [word]):
            for start, end in _argument(text, _MAY_TAKE[word], at + len(word)):
                if looks_chosen(text[start:end]) or looks_random(text[start:end]):
                    yield start, end
    for at in places(lowered, present.intersection(["login "])):
        if pattern(_LOGIN).search(lowered, max(0, at - 10), at):
            yield from _argument(text, rf"{_THEN}-p ?", at + len("login"))
    for at in places(lowered, present.intersection(_STORES)):
        arguments = pattern(rf"(?:{_WORD}{_SPACE}){{0,24}}{_WORD}").match(text, at)
        for pair in pattern(_PAIR).finditer(text, *arguments.span()) if arguments else ():
            yield from _argument(text, "", pair.end())
    for at in places(lowered, present.intersection(_READS_STDIN)):
        before = line_before(text, at)
        if echo := pattern(_ECHO).search(before):
            yield from _argument(text, "", at - len(before) + echo.end())
        yield from _argument(text, r"[^\n|;&<]{0,200}<<< ?", at)


def _argument(text: str, lead: str, at: int) -> Iterator[Span]:
    if match := pattern(lead).match(text, at):
        value = value_at(text, match.end())
        if is_literal(value.text) and (value.is_quoted or not is_ordinary(value.text)):
            yield whole(text, value)
