"""Secrets that are known by their shape: keys, vendors' tokens, and parts of URLs and headers.

The vendors' prefixes are kept here because the scanners that publish them take far longer to
import than a hook may run.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from memhooks.base.secrets.values import (
    Hints,
    Span,
    is_literal,
    is_ordinary,
    is_path,
    is_plain,
    is_wordlike,
    looks_chosen,
    looks_random,
    pattern,
)

_EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\dm))"  # also after "\n" and a colour code


class Shape(NamedTuple):
    """The group `secret` is masked, or else the whole match."""

    name: str
    hints: tuple[str, ...]  # lower case; a text with none of them cannot match
    pattern: str
    accepts: Callable[[str], bool] = bool


def _is_credential(value: str) -> bool:
    names_itself = is_plain(value) and "token" in value.lower()
    return is_literal(value) and not is_ordinary(value) and not names_itself


def _is_key(value: str) -> bool:
    """Random, and not in one case as hashes and most ids are."""
    is_mixed = value not in (value.lower(), value.upper())
    is_named = pattern(r"[a-z]{3,}_|Test[A-Z]").match(value) or is_wordlike(value)  # price_1Mo…
    return is_mixed and looks_random(value) and not (is_named or is_path(value))


# fmt: off
SHAPES = (
    Shape("private key", ("private key",),
          r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
          r"(?:(?:\s|\\[nr]|\d{1,6}[\t→]|[>|\"',]){0,40}+"
          r"(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,200}|[A-Za-z0-9+/=]{16,}+"
          r"|[A-Za-z0-9+/=]{1,15}+(?=(?:\s|\\[nr]){0,40}+(?:-----END|=))))++"
          r"(?:(?:\s|\\[nr]){0,40}+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"),
    Shape("age key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[A-Z0-9]{20,}"),
    Shape("JSON web token", ("eyj",), r"eyJ[\w-]{8,}+(?:\.[\w-]{2,}+){0,4}",
          lambda token: "." in token),
    Shape("AWS key", ("akia", "asia"), r"A[KS]IA[A-Z0-9]{16}(?!(?!A[KS]IA)[A-Z0-9])"),
    Shape("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
          r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}"),
    Shape("GitLab token", ("glpat-", "glrt-", "gldt-", "glptt-"),
          r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}"),
    Shape("OpenAI or Anthropic key", ("sk-",),
          _EDGE + r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}"
          r"|(?:[a-z]{1,8}-)?[A-Za-z0-9]{20}[\w-]*)"),
    Shape("Stripe key", ("k_live_", "k_test_", "whsec_"),
          _EDGE + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    Shape("Slack token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    Shape("webhook", ("hooks.slack.com", "/api/webhooks/"),
          r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks)/"
          r"(?P<secret>[\w/-]{20,})"),
    Shape("Google key", ("aiza", "ya29.", "gocspx-"), r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}"),
    Shape("registry token", ("npm_", "pypi-", "hf_", "dckr_pat_", "rubygems_"),
          _EDGE + r"(?:(?:npm|hf|rubygems)_[A-Za-z0-9]{30,}|(?:pypi-Ag|dckr_pat_)[\w-]{20,})"),
    Shape("SendGrid key", ("sg.",), _EDGE + r"SG\.[\w-]{16,64}+\.[\w-]{16,}"),
    Shape("Telegram token", (":aa",), r"(?<=\d{8}:)AA[\w-]{30,}"),
    Shape("other vendor token",
          ("_v1_", "shpat_", "shpss_", "gsk_", "xai-", "pplx-", "r8_", "lin_api_", "ntn_", "sbp_",
           "sb_secret_", "hvs.", "dp.pt.", "dp.st.", "sntrys_", "glsa_", "tskey-", "atatt", "nfp_"),
          _EDGE + r"(?:do[opr]_v1_|shpat_|shpss_|gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|sb_secret_"
          r"|hvs\.|dp\.[ps]t\.|sntrys_|glsa_|tskey-|ATATT|nfp_)(?=[\w-]{0,40}\d)[\w=-]{24,}"),
    # A host and its port look like a user and a password, if an @ comes later in the address.
    Shape("URL password", ("://",),
          r"://(?!(?:localhost|[\w-]+\.[\w.-]+|\$\{?\w+\}?):(?:\d{1,5}|\$\{?\w+\}?)[^\w@])"
          r"[^\s:/\[\"]{0,256}+:(?P<secret>(?:(?!\",\"|://)\S){1,256})@(?=[\w\[$<{/])",
          is_literal),
    Shape("DSN password", ("@tcp(", "@unix("),
          r"(?<![\w.-])[\w.-]{1,64}+:(?!//)(?P<secret>\S{1,256})@(?:tcp|unix)\(", is_literal),
    Shape("Oracle password", ("sqlplus ", "oracle:thin:"),
          r"(?:sqlplus (?:-\w+ )?|oracle:thin:)\w{1,64}/(?P<secret>\S{1,256})@", is_literal),
    Shape("user and password options", (" -p ", " /p:"),
          r"(?i) (?:-u |/u:)\S{1,128} (?:-p |/p:)[\"']?(?P<secret>[^\s\"']+)", looks_chosen),
    Shape("user and password", ("login", "log in", "logging in", "sign in"),
          r"(?<![^\s(`])(?:admin|root|[\w.+-]{1,64}@[\w.-]{4,64})`?(?: / | and |[/:])`?"
          r"(?P<secret>[^\s`]+)", looks_chosen),
    Shape("pgpass line", (":5432:",), r":5432:[\w*-]+:[\w*-]+:(?P<secret>[^\s\"'`]+)", is_literal),
    Shape("URL token", ("://",), r"://(?P<secret>[\w-]{16,256}+)(?::x-oauth-basic)?@",
          looks_random),
    Shape("key in a URL's path", ("infura.io/", "alchemy.com/", "quiknode.pro/"),
          r"(?:infura\.io|alchemy\.com|quiknode\.pro)(?:/ws)?(?:/v\d)?/(?P<secret>[\w-]{20,})",
          looks_random),
    Shape("parameter", ("sig=", "signature=", "appid=", ".login="),
          r"(?i)(?:[?&;-]sig(?:nature)?|[?&]appid|\.login)=(?P<secret>[\w%+/=-]+)", looks_random),
    Shape("random variable", ("=",),
          r"=(?<=[A-Z]{2}=)(?<!ID=)(?<!SHA=)(?<!SUM=)(?<!HASH=)(?<!KEY=)(?<!DIGEST=)[\"']?"
          r"(?P<secret>[\w+/-]{20,}+={0,2})(?![^\s\"'`])", _is_key),
    Shape("authorization header", ("authorization",),
          r"(?i)authorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"'`]{0,2}"
          r"(?:bearer|basic|token|bot|apikey) +"
          r"(?P<secret>[\w.~+/=:|-]{4,})", _is_credential),
    Shape("bearer token", ("bearer ", "authorization"),
          r"(?i)(?:bearer +|authorization[\"']?: ?[\"']?)(?P<secret>[\w.~+/=-]{16,})",
          looks_random),
    Shape("cookie header", ("cookie:",),
          r"(?i)cookie: *(?P<secret>[\w.-]{1,64}+=[^\n\"'`]{8,})",
          lambda cookies: is_literal(cookies.partition("=")[2])),
)
# fmt: on
_HINTS = Hints(hint for shape in SHAPES for hint in shape.hints)


def find(text: str, lowered: str) -> Iterator[Span]:
    if not (present := _HINTS.found_in(lowered)):
        return
    for shape in (shape for shape in SHAPES if not present.isdisjoint(shape.hints)):
        for match in pattern(shape.pattern).finditer(text):
            group = "secret" if "secret" in match.re.groupindex else 0
            if shape.accepts(match[group]):
                yield match.span(group)
