import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memhooks.base.secrets import MASK, RULES, redact

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
RANDOM = "q7Zx91LmW3vTb8Kd20Ys"


@each_rule
@pytest.mark.parametrize("frame", ["{}", "before {} after", "один\r\n{}\r\n二", "(see: {} )"])
def test_an_example_is_masked_wherever_it_stands(rule, frame):
    masked = redact(frame.format(rule.example))
    assert MASK in masked
    assert "fake" not in masked.lower()
    assert masked.startswith(frame.partition("{}")[0])


@each_rule
def test_a_counter_example_is_kept(rule):
    assert redact(rule.counter_example) == rule.counter_example


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("export API_KEY={}", "abc123"),
        ("PGPASSWORD={} psql -h db", "swordfish"),
        ("POSTGRES_PASSWORD={}", "mysecretpassword"),
        ("DB_PASS='{}'", "two words"),
        ("aws_secret_access_key = {}", "wJal/K7MDENG/bPxRfiCYFAKE0KEY1"),
        ('{{"password": "{}", "user": "me"}}', "swordfish"),
        ('{{\\"api_key\\": \\"{}\\"}}', RANDOM),
        ("db:\n  password: {}\n  port: 5432", "swordfish"),
        ("connect(user='me', password='{}')", "sesame"),
        ("Server=db;Password={};Pooling=true", "sword;fish1"),
        ("https://api.example/v1?token={}&page=2", RANDOM),
        ("curl -H 'X-Api-Key: {}' host", RANDOM),
        ("redis://:{}@cache:6379", "swordfish"),
        ("tool --db-password={} --verbose", "swordfish"),
        ("tool --token '{}'", "abc def"),
        ("sshpass -p {} ssh host", "swordfish"),
        ('api_key = "{}"', "onlylettershere"),
        ("pw: {}", "hunter2"),
        ("my password is {}", "swordfish"),
        ("the password for the staging db is {} so use it", "hunter2"),
        ("I changed the password to {} today", "Tr0ub4dor&3"),
        ("the API key is {}", RANDOM),
        ("//registry.example/:_authToken={}", RANDOM),
        ("error: password={}", "$ecr3t!x"),
        ("log\\n{}", "sk-" + RANDOM),
        ("note: token: PASSWORD={}", "swordfish"),
    ],
)
def test_only_the_secret_is_masked(template, secret):
    masked = redact(template.format(secret))
    assert secret not in masked
    assert masked.startswith(template.format("\0").partition("\0")[0][:6])
    assert masked.endswith(template.format("\0").partition("\0")[2])


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b fixes token refresh",
        "id 123e4567-e89b-12d3-a456-426614174000, key: name",
        'export TOKEN="${GITHUB_TOKEN}" PASSWORD=$(pass show db) SECRET=$1',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "postgres://app:${DB_PASSWORD}@db/app and git@github.com:me/repo.git",
        "def login(password: str, token: Token | None = None, max_tokens=4096):",
        "login(password=password, token=self.token, api_key=api_key)",
        'API_KEY = os.environ["API_KEY"]',
        "const token = await getToken(); if (password === other) {}",
        "--- PASS: TestLogin2 (0.00s)",
        "PWD=/home/me/project",
        "The password is hashed with bcrypt. The password is too short. The password is wrong.",
        "Send the password to the server, and the token to auth.",
        "SyntaxError: Unexpected token: '}'",
        "API_KEY=<your key> TOKEN=your-token-here PASSWORD=***",
        "TOKEN_URL=https://auth.example/oauth2/v1/token",
        "docker run -u 1000:1000 -p 8080:80 curlimages/curl",
        "The file must start with -----BEGIN PRIVATE KEY----- and hold one key.",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


def test_a_private_key_that_was_cut_off_is_masked():
    assert redact(f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\n{RANDOM}") == MASK


pieces = st.sampled_from(
    [text for rule in RULES for text in (rule.example, rule.counter_example, *rule.hints)]
    + [*" \n\"'=:@\\", MASK, RANDOM, "password", " is "]
)


@quick
@given(st.lists(pieces | st.text(max_size=4), max_size=8).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once


@quick
@given(st.lists(st.sampled_from(RULES), min_size=1, max_size=5), st.sampled_from(["\n", " \n "]))
def test_no_example_survives_beside_others(rules, gap):
    assert "fake" not in redact(gap.join(rule.example for rule in rules)).lower()


@quick
@given(st.text("0123456789abcdef", min_size=7, max_size=64))
def test_hashes_are_kept(digest):
    text = f"token refresh was fixed in {digest} (sha256:{digest})"
    assert redact(text) == text


def test_keys_with_nothing_between_them_are_all_masked():
    assert redact(("AKIA" + "FAKE" * 4) * 20_000) == "[REDACTED]" * 20_000
