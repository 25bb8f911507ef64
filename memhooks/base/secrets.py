"""Masks credentials in text before it is stored or shown.

This runs on every hook, so a rule's pattern is compiled only once a text holds one of its hints.
Every repeat is bounded or consumes what it scans, which keeps the time linear.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

MASK = "[REDACTED]"

_FAKE = "Fake0" * 8
_EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\dm))"  # also after "\n" and a colour code
_VALUE = (
    r"(?P<quote>\\?[\"'`])?"
    r"(?P<secret>(?(quote)(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,4096}+|[^\s\"'`\\]{1,4096}+))"
)
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd?)|sshpass"
_TOKEN = r"secret|token|credentials?|(?:api|access|secret|private|auth|master)[ _-]?key"
_HINTS = ("pass", "pw", "secret", "token", "credential", "key")

_REFERENCE = (
    r"\$(?:[{(]|[A-Z_][A-Z0-9_]*\b|[a-z_]+\b|\d$)|[<\[{(]|%[(\w]*[%)s]|[*.…•x_-]+$"
    r"|(?:~|\.\.?)/|/[a-z_.-]+(?:/|$)|\w+://|(?i:your[ _-])"
    r"|[\s,)]|\+(?: |[A-Za-z_.]+\W*$)"  # the quote before these closed a string
)
_CODE = r"[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+[,;)!]*$|[&*!]?[A-Za-z_][\w.:]*[(\[<](?!\d)"
_ORDINARY = (
    "true false null none nil undefined yes no on off str string bytes int bool boolean number any "
    "optional required await new lambda function self this that the a an and or not is in to for "
    "of with as if from via flag option argument instead wrong incorrect correct invalid valid "
    "empty blank set unset reset weak strong short long fine ok okay right bad good same "
    "different unknown secret secure insecure safe null there here now sent hidden mandatory "
    "necessary absent present stale old lost public private plaintext sensitive read write"
)


def _is_literal(value: str) -> bool:
    return not re.match(_REFERENCE, value) and MASK not in value


def _is_word(value: str) -> bool:
    word = value.rstrip(".,;:!?)").lower()
    return word in _ORDINARY.split() or (
        word.isalpha() and word.endswith(("ed", "ing", "ly", "ble"))
    )


def _looks_random(value: str) -> bool:
    """Long, with letters and digits interleaved as they are in no name."""
    return len(value) >= 16 and len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2}", value)) >= 3


def _is_mixed(value: str) -> bool:
    return len(value) >= 6 and bool(re.search(r"[\d!@#$%^&*+]", value.rstrip("!")))


def _ends_clause(match: re.Match[str]) -> bool:
    after = match.string[match.end() : match.end() + 5]
    return match["secret"][-1] in ".,;!" or bool(re.match(r" *(?:$|[\r\n#]|and )", after))


def _literal(match: re.Match[str]) -> bool:
    return _is_literal(match["secret"])


def _random(match: re.Match[str]) -> bool:
    value = match["secret"]
    return _is_literal(value) and _looks_random(value) and not re.match(_CODE, value)


def _argument(match: re.Match[str]) -> bool:
    value = match["secret"]
    return _is_literal(value) and not value.startswith("-") and not _is_word(value)


def _assigned(match: re.Match[str]) -> bool:
    """Whether `name = value` gives a credential, rather than code or a sentence."""
    name, sign, value = match["name"], match["sign"], match["secret"]
    if not _is_literal(value) or (not match["quote"] and re.match(_CODE, value)):
        return False
    if _looks_random(value):
        return True
    if _is_word(value) and value != "secret":
        return False
    exported = name.isupper() and sign == "="
    if name.lower() == "pass" and match.string[match.start() - 1 : match.start()] not in ("_", "."):
        return exported and not value.isdigit()  # "PASS: TestLogin" is a test report
    names_itself = re.search(f"(?i){_PASSWORD}|secret|token|key", value) and not _is_mixed(value)
    if exported:
        return not (names_itself and value[-1] in ",)")
    if not re.fullmatch(f"(?i){_PASSWORD}|secret", name):
        long_enough = len(value) >= 8 and " " not in value and not value.isdigit()
        quoted_key = bool(match["quote"]) and name.lower().endswith("key") and value.isalnum()
        return long_enough and (_is_mixed(value) or quoted_key)
    if match["quote"]:
        return not (names_itself and " " in value)
    if _is_mixed(value):
        return True
    if names_itself or value[-1] in ",)":
        return False
    return sign == "=" or (value.isalnum() and len(value) >= 4 and _ends_clause(match))


def _spoken(match: re.Match[str]) -> bool:
    value = match["secret"]
    if not _is_literal(value) or _is_word(value) or re.match(_CODE, value):
        return False
    if not match["name"].lower().startswith("pass"):
        return len(value) >= 8 and _is_mixed(value) and " " not in value
    return bool(match["quote"]) or _is_mixed(value) or (value[0].isalnum() and _ends_clause(match))


class Rule(NamedTuple):
    """One kind of secret. The group `secret` is masked, or else the whole match."""

    name: str
    hints: tuple[str, ...]  # lower case; a text with none of them cannot match
    pattern: str
    example: str
    counter_example: str
    accepts: Callable[[re.Match[str]], bool] | None = None


# fmt: off
RULES = (
    Rule("private key", ("private key",),
         r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
         r"(?:(?:\s|\\[nr]|\d{1,6}[\t→]|[>|\"',]){0,40}+"
         r"(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,200}|[A-Za-z0-9+/=]{16,}+"
         r"|[A-Za-z0-9+/=]{1,15}+(?=(?:\s|\\[nr]){0,40}+(?:-----END|=))))++"
         r"(?:(?:\s|\\[nr]){0,40}+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?",
         f"-----BEGIN RSA PRIVATE KEY-----\n{_FAKE}\nFake==\n-----END RSA PRIVATE KEY-----",
         f"-----BEGIN PUBLIC KEY-----\n{_FAKE}\n-----END PUBLIC KEY-----"),
    Rule("age key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[A-Z0-9]{20,}",
         f"AGE-SECRET-KEY-1{_FAKE.upper()}", "AGE-SECRET-KEY-1..."),
    Rule("JSON web token", ("eyj",), r"eyJ[\w-]{8,}+(?P<signed>(?:\.[\w-]{2,}+){1,4})?",
         f"eyJ{_FAKE}.eyJ{_FAKE}.{_FAKE}", "eyJust_a_name", lambda match: bool(match["signed"])),
    Rule("AWS key", ("akia", "asia"), r"A[KS]IA[A-Z0-9]{16}(?!(?!A[KS]IA)[A-Z0-9])",
         "AKIA" + "FAKE" * 4, "ASIA-PACIFIC"),
    Rule("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
         r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}", f"ghp_{_FAKE}", "ghp_prefix"),
    Rule("GitLab token", ("glpat-", "glrt-", "gldt-", "glptt-"),
         r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}", f"glpat-{_FAKE}", "glpat-short"),
    Rule("OpenAI or Anthropic key", ("sk-",),
         _EDGE + r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}"
         r"|(?:[a-z]{1,8}-)?[A-Za-z0-9]{20}[\w-]*)",
         f"sk-ant-api03-{_FAKE}", "task-runner-with-a-long-name sk-learn-compatible-estimator"),
    Rule("Stripe key", ("k_live_", "k_test_", "whsec_"),
         _EDGE + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
         f"sk_live_{_FAKE}", "task_test_somethingratherlong"),
    Rule("Slack token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}",
         f"xoxb-0000-{_FAKE}", "xoxo-hugs-and-kisses"),
    Rule("webhook", ("hooks.slack.com", "/api/webhooks/"),
         r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks)/"
         r"(?P<secret>[\w/-]{20,})",
         f"https://hooks.slack.com/services/T0/B0/{_FAKE}", "https://hooks.slack.com/services/"),
    Rule("Google key", ("aiza", "ya29.", "gocspx-"), r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}",
         f"AIza{_FAKE}", "AIzawa"),
    Rule("registry token", ("npm_", "pypi-", "hf_", "dckr_pat_", "rubygems_"),
         _EDGE + r"(?:(?:npm|hf|rubygems)_[A-Za-z0-9]{30,}|(?:pypi-Ag|dckr_pat_)[\w-]{20,})",
         f"npm_{_FAKE}", "npm_config_registry hf_hub_download"),
    Rule("SendGrid key", ("sg.",), _EDGE + r"SG\.[\w-]{16,64}+\.[\w-]{16,}",
         f"SG.{_FAKE}.{_FAKE}", "MSG.length"),
    Rule("Telegram token", (":aa",), r"(?<=\d{8}:)AA[\w-]{30,}", f"00000000:AA{_FAKE}", "12:AA"),
    Rule("other vendor token",
         ("_v1_", "shpat_", "shpss_", "gsk_", "xai-", "pplx-", "r8_", "lin_api_", "ntn_", "sbp_",
          "sb_secret_", "hvs.", "dp.pt.", "dp.st.", "sntrys_", "glsa_", "tskey-", "atatt", "nfp_"),
         _EDGE + r"(?:do[opr]_v1_|shpat_|shpss_|gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|sb_secret_"
         r"|hvs\.|dp\.[ps]t\.|sntrys_|glsa_|tskey-|ATATT|nfp_)(?=[\w-]{0,40}\d)[\w=-]{24,}",
         f"dop_v1_{_FAKE}", "xai-provider-for-the-model-router"),
    Rule("URL password", ("://",),
         r"://[^\s:/@\[]{0,256}+:(?P<secret>[^\s/\"'`]{1,256})@(?=[\w\[$])",
         "postgres://app:fake-p@ss@db.example/app", "http://localhost:3000/@vite/client", _literal),
    Rule("URL token", ("://",), r"://(?P<secret>[\w-]{16,256}+)@",
         f"https://{_FAKE}@git.example/repo", "ssh://continuous-integration@git.example", _random),
    Rule("URL signature", ("sig=", "signature="),
         r"(?i)[?&;-]sig(?:nature)?=(?P<secret>[\w%+/=-]+)",
         f"https://files.example/a?sig={_FAKE}", "https://files.example/a?sig=v2", _random),
    Rule("authorization header", ("authorization",),
         r"(?i)authorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"'`]{0,2}(?:bearer|basic|token|bot|apikey) +"
         r"(?P<secret>[\w.~+/=:-]{4,})",
         "Authorization: Basic ZmFrZTpmYWtl", "Authorization: Bearer $TOKEN",
         lambda match: _argument(match) and not re.fullmatch(r"(?i)\w*token\W?", match["secret"])),
    Rule("bearer token", ("bearer ", "authorization"),
         r"(?i)(?:bearer +|authorization[\"']?: ?[\"']?)(?P<secret>[\w.~+/=-]{16,})",
         f"Bearer {_FAKE}", "bearer authentication-middleware", _random),
    Rule("cookie header", ("cookie:",), r"(?i)cookie: *(?P<secret>[\w.-]{1,64}+=[^\n\"'`]{8,})",
         "Cookie: session=fake0fake", "Cookie: session=$SESSION_ID",
         lambda match: _is_literal(match["secret"].partition("=")[2])),
    Rule("user and password option", ("curl", "wget"),
         r"(?<=\s)(?:-u ?|--(?:proxy-)?user[ =])[\"']?[^\s:]{0,128}+:"
         r"(?P<secret>(?!\d+\s)[^\s\"']+)",
         "curl -u admin:fake https://api.example", "curl -u admin:$PASSWORD", _literal),
    Rule("short password option", ("login", "sshpass", "mongo", "redis-cli"),
         r"(?:(?:login|sshpass|mongo\w{0,7})\b(?: [^\s;|&]{1,200}+){0,8}? -p ?(?!\d+:)"
         r"|redis-cli(?: [^\s;|&]{1,200}+){0,8}? -a )" + _VALUE,
         "docker login -u me -p fake", "docker login && mkdir -p build", _argument),
    Rule("MySQL password option", ("mysql", "mariadb"),
         r"(?:mysql|mariadb)[\w-]{0,8}(?: [^\s;|&]{1,200}+){0,8}? -p" + _VALUE,
         "mysql -u root -pfake app", "mysql -u root -p app", _literal),
    Rule("piped password", ("-stdin", "--with-token", "sudo -s"),
         r"(?:echo|printf)(?: -n)? " + _VALUE
         + r"[\"']? ?\|[^\n|;&]{0,200}?(?:--password-stdin|--with-token|sudo -S)",
         "echo fake | docker login --password-stdin", "echo $PW | docker login --password-stdin",
         _literal),
    Rule("password option", _HINTS,
         rf"(?i)(?:--(?:[a-z]{{1,20}}-){{0,3}}(?:{_PASSWORD}|{_TOKEN})[ =]"
         r"|(?:_secret_access_key|_authtoken|login \S{1,64} password) (?![=:]))" + _VALUE,
         "deploy --password fake", "give the --password flag or --token $TOKEN", _argument),
    Rule("password in SQL or XML", ("password", "identified by"),
         r"(?i)(?:(?:identified by|(?:with|encrypted|login) password) '|<password>)"
         r"(?P<secret>[^'<\n]{1,256}+)(?='|</)",
         "CREATE USER app WITH PASSWORD 'fake'", "<password>${env.PW}</password>", _literal),
    Rule("assignment", _HINTS,
         rf"(?i)(?P<name>{_PASSWORD}|{_TOKEN})(?:\\?[\"']\]?)?"
         r"(?P<sign>[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40}+)"
         + _VALUE.replace(r"[^\s\"'`\\]", r"(?:(?![&;][\w-]{1,40}=|; |;$|&&)[^\s\"'`\\])"),
         "DB_PASSWORD=fake", "token = lexer.next(); password: str; API_KEY=$KEY", _assigned),
    Rule("random value of a telling name", (*_HINTS, "auth", "salt"),
         r"(?:(?i:secret|token|password|api_?key)\w{1,24}+|_KEY|[a-z]Key|[?&]key"
         r"|(?i:(?:signing|encryption|license|app)[_-]key|(?<![a-z])(?:auth|salt)))"
         r"[\"']?[ \t]{0,40}+[:=][ \t]{0,40}+[\"']?(?P<secret>[\w+/=.:~-]{16,})",
         f"SECRET_KEY_BASE={_FAKE}", "CACHE_KEY=dependencies-linux-x64", _random),
    Rule("key variable", ("_key=",), r"[A-Z]_KEY=[\"']?(?P<secret>[A-Za-z0-9]{12,}+)(?![\w.(/-])",
         "STRIPE_KEY=fakefake0000", "SORT_KEY=lastModifiedTime",
         lambda match: _is_mixed(match["secret"])),
    Rule("word after password", ("password ",),
         r"(?i)password (?!(?:sha|md|base|argon|pbkdf|utf|oauth|aes)\d)"
         r"(?P<secret>[a-z]{3,64}+\d[a-z\d!@#$%^&*]{0,64}+)(?![(/_-]|\.\w)",
         "log in with password fake42", "the password argon2 hash, password form2.html"),
    Rule("sentence", _HINTS,
         rf"(?i)(?P<name>pass(?:word|phrase|code)|{_TOKEN})"
         r"(?: (?:for|to|of|on)(?: [^\s.,]\S{0,60}+){1,4}?)? (?:is|was|to)(?: now)?:? +" + _VALUE,
         "my password is fake123", "the password is stored in the vault; the token is expired",
         _spoken),
)
# fmt: on


def redact(text: str) -> str:
    """The text with each secret replaced by a mask. Redacting twice changes nothing more."""
    while True:  # a mask can lay bare the edge of a secret next to it
        before, lowered = text, text.lower()
        for rule in RULES:
            for hint in rule.hints:
                if hint in lowered:
                    text = _apply(rule, text)
                    break
        if text == before:
            return text


def _apply(rule: Rule, text: str) -> str:
    mask = partial(re.compile(rule.pattern).sub, partial(_mask, rule))
    if "token" not in rule.hints:
        return mask(text)
    # Rules that hang on everyday words are slow to scan with, and none of them spans lines.
    lines, lowered = text.split("\n"), text.lower()
    present = [hint for hint in rule.hints if hint in lowered]
    numbered = list(enumerate(lowered.split("\n")))
    for at in {at for hint in present for at, line in numbered if hint in line}:
        lines[at] = mask(lines[at])
    return "\n".join(lines)


def _mask(rule: Rule, match: re.Match[str], nested: bool = False) -> str:
    start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
    value = match.string[start:end]
    if not rule.accepts or rule.accepts(match):
        value = MASK
    elif not nested:  # a harmless value may hold a secret: token: "PASSWORD=..."
        value = match.re.sub(partial(_mask, rule, nested=True), value)
    return match.string[match.start() : start] + value + match.string[end : match.end()]
