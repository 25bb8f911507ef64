import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.secrets import cases, leaks
from memhooks.base.secrets.redaction import redact
from memhooks.base.secrets.values import MASK

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
FAKE = "Fake0" * 8
# Put together here, so that no scanner takes the file for a leak.
EXAMPLES = [
    text.replace("<FAKE>", FAKE).replace("<UPPER>", FAKE.upper()).replace("<AKIA>", "AKIA")
    for text in cases("examples.txt")
]
HARMLESS = cases("harmless.txt")
RANDOM = "q7Zx91LmW3vTb8Kd20Ys"


@pytest.mark.parametrize("example", EXAMPLES)
@pytest.mark.parametrize("frame", ["{}", "before {} after", "один\r\n{}\r\n二", "(see: {} )"])
def test_an_example_is_masked_wherever_it_stands(example, frame):
    masked = redact(frame.format(example))
    assert MASK in masked
    assert "fake" not in masked.lower()
    assert masked.startswith(frame.partition("{}")[0])


@pytest.mark.parametrize("form", cases("forms.txt"))
def test_no_part_of_a_generated_secret_is_left(form):
    assert list(leaks(form, 20)) == []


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
        ("GEMINI={}", RANDOM),
        ("https://mainnet.infura.io/v3/{}", RANDOM),
        ("my openai key is {} now", "3707d8b6-ab3b-46df-a825-f5b597eb8e80"),
        ("ok so {} is the token", "ed6a1c20f5a6911c8976d63679e9d970"),
        ("note: token: PASSWORD={}", "swordfish"),
    ],
)
def test_only_the_secret_is_masked(template, secret):
    masked = redact(template.format(secret))
    assert secret not in masked
    assert masked.startswith(template.format("\0").partition("\0")[0][:6])
    assert masked.endswith(template.format("\0").partition("\0")[2])


@pytest.mark.parametrize("secret", ["Tr0ub4dor-x91Q", "Winter2026!", "xK3mP9qLw2Zr"])
@pytest.mark.parametrize("form", cases("passwords.txt"))
def test_a_chosen_password_is_masked_on_a_weaker_sign(form, secret):
    assert redact(form.replace("<PASSWORD>", secret)) == form.replace("<PASSWORD>", MASK)


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


def test_a_private_key_that_was_cut_off_is_masked():
    assert redact(f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\n{RANDOM}") == MASK


pieces = st.sampled_from(
    [
        *EXAMPLES,
        *HARMLESS,
        *cases("forms.txt"),
        "token",
        "key",
        "|",
        *" \n\"'=:@\\",
        MASK,
        RANDOM,
        "password",
        " is ",
    ]
)


@quick
@given(st.lists(pieces | st.text(max_size=4), max_size=8).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once


@quick
@given(st.lists(st.sampled_from(EXAMPLES), min_size=1, max_size=5), st.sampled_from(["\n", " \n "]))
def test_no_example_survives_beside_others(examples, gap):
    assert "fake" not in redact(gap.join(examples)).lower()


@quick
@given(st.text("0123456789abcdef", min_size=7, max_size=64))
def test_hashes_are_kept(digest):
    text = f"token refresh was fixed in {digest} (sha256:{digest})"
    assert redact(text) == text


def test_keys_with_nothing_between_them_are_all_masked():
    assert redact(("AKIA" + "FAKE" * 4) * 20_000) == "[REDACTED]" * 20_000
