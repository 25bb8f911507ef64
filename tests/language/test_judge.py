import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.rules import verdicts
from memhooks.language.judge import Judgement, may_paraphrase, relate, related_terms
from memhooks.language.phrasing import Statement
from memhooks.language.terms import terms

ACTED_ON = (Judgement.DUPLICATE, Judgement.REPLACES)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The timeout is 30 seconds.", "timeout is 30s"),
        ("Don't retry 1,000 times", "Never retry 1000 times!"),
        ("Ana owns the indexer", "The indexer is owned by Ana."),
        ("Run `make` before pushing", "Before pushing, run make."),
        ("支付服务使用 Redis。", "支付服务使用Redis"),
        ("上限は３０件です。", "上限は30件"),
    ],
)
def test_spellings_of_one_statement_are_duplicates(one, other):
    assert relate(one, other) == relate(other, one) == Judgement.DUPLICATE


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The API listens on port 8080", "The API now listens on port 9090"),
        ("The API listens on port 8080", "The API moved to port 9090"),
        ("We use npm", "We switched from npm to pnpm"),
        ("Always use npm", "From now on, use pnpm"),
        ("We use Redis for caching", "We no longer use Redis for caching; it was too costly"),
        ("Alice is the CTO of Acme", "Bob is now the CTO of Acme"),
        ("The CI provider is CircleCI", "The CI provider is now GitHub Actions"),
        ("Mail is handled by Zendesk", "Mail is no longer handled by Zendesk"),
        ("The cache TTL is 60 seconds", "The cache TTL is now 300 seconds (was 60)"),
        ("The mirror is a.example.com", "As of March, the mirror is b.example.com"),
        ("我们使用Redis", "我们不再使用Redis"),
    ],
)
def test_a_stated_change_replaces_the_older_and_never_the_other_way(older, newer):
    assert relate(older, newer) == Judgement.REPLACES
    assert relate(newer, older) not in ACTED_ON


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The limit is 10 MB", "The limit is 10 Mb"),
        ("Pin Python to 3.1", "Pin Python to 3.10"),
        ("The limit is 100 requests per minute", "The limit is 100 requests per second"),
        ("We deploy on Fridays", "We never deploy on Fridays"),
        ("Use pnpm instead of npm", "Use npm instead of pnpm"),
        ("We moved from Redis to Kafka", "We moved from Kafka to Redis"),
        ("It is safe to migrate by day", "It is unsafe to migrate by day"),
        ("Always use tabs", "Always use spaces"),
        ("Tabs are required in Go files", "Tabs are forbidden in Go files"),
        ("Start the broker before the worker", "Start the worker before the broker"),
        ("Timeout is 30s", "Timeout is now 60s in staging"),
        ("Timeout is 30s; retries are 3", "Timeout is now 60s"),
        ("Redis holds sessions and locks", "Redis no longer holds sessions"),
    ],
)
def test_contradictions_are_left_to_the_user(older, newer):
    assert relate(older, newer) == Judgement.CONTRADICTION


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The cache keeps 100MB", "The cache now expires in 5 min"),
        ("The billing service uses Stripe", "The billing service now uses Redis"),
        ("The CLI runs on Linux", "The CLI now runs on Windows"),
        ("We use Slack for alerts", "We now also use PagerDuty for alerts"),
        ("The library is MIT", "The library is now ESM"),
        ("Alice is Canadian", "Alice is now CTO"),
        ("Alice works at Acme", "Alice moved to Berlin"),
        ("Alice has 2 cats", "Alice now has 3 dogs"),
        ("Sync jobs retry twice", "Async jobs now retry twice"),
        ("We use MySQL", "We might switch from MySQL to Postgres"),
        ("Updated the docs for v1", "Updated the docs for v2"),
        ("Worker 1 handles mail", "Worker 2 handles mail"),
        ("Ana calls Bo", "Bo calls Ana"),
        ("Use grep -r", "Use grep -R"),
        ("x > 5 must hold", "x < 5 must hold"),
        ("Use a[0] here", "Use a(0) here"),
        ('The separator is ","', 'The separator is ";"'),
        ("Set the mode to prod", "Set the mode to production"),
        ("We own the repo", "You own the repo"),
        ("The area is 10²", "The area is 102"),
        ("田中が佐藤を招待した", "田中を佐藤が招待した"),
    ],
)
def test_look_alikes_may_both_be_true(older, newer):
    assert relate(older, newer) in (Judgement.LOOKALIKE, Judgement.UNRELATED)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Ines prefers pull requests small", "Ines prefers small pull requests", True),
        ("The cart calls pricing", "Pricing calls the cart", False),
        ("Copy from web to cdn", "Copy from cdn to web", False),
        ("Only admins delete jobs", "Admins only delete jobs", False),
        ("The importer was slow", "The importer is slow", False),
    ],
)
def test_a_paraphrase_keeps_roles_and_limits(one, other, expected):
    assert may_paraphrase(Statement(one), Statement(other)) is expected


WORDS = (
    "the is now not no longer from to by use 3 5s Ana `` ` ' \" - ; . instead of moved 不再 は 를 é"
)
texts = st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join) | st.text(max_size=30)


@given(texts, texts)
def test_any_two_texts_get_a_verdict(one, other):
    assert relate(one, one) == Judgement.DUPLICATE
    assert (relate(one, other) == Judgement.DUPLICATE) == (
        relate(other, one) == Judgement.DUPLICATE
    )


@given(st.integers(-99, 9999), st.integers(-99, 9999), st.sampled_from(["", "s", " MB", ".0", "%"]))
def test_another_number_is_never_a_duplicate(one, other, unit):
    verdict = relate(f"The limit is {one}{unit}.", f"The limit is {other}{unit}.")
    assert verdict == (Judgement.DUPLICATE if one == other else Judgement.CONTRADICTION)


def test_news_of_running_elsewhere_goes_to_review():
    assert relate("CI runs on Jenkins", "CI now runs on GitHub Actions") == Judgement.CONTRADICTION


def test_no_compatible_rule_is_replaced_and_few_contradictions_are_missed():
    judged = list(verdicts())
    assert [row for row, found in judged if found == "replaces" and not row["supersedes"]] == []
    opposed = [found for row, found in judged if row["supersedes"]]
    assert opposed.count("replaces") >= 0.88 * len(opposed)
    assert opposed.count("replaces") + opposed.count("contradiction") >= 0.95 * len(opposed)


def test_the_quick_test_lets_every_replacement_through():
    replaced = [row for row, found in verdicts() if found == "replaces"]
    assert [r for r in replaced if related_terms(r["new"]).isdisjoint(terms(r["old"]))] == []


@pytest.mark.parametrize(
    "newer", ["Never squash commits.", "we don't squash anymore", "forget the squash rule"]
)
def test_the_user_ends_a_rule_in_any_of_these_ways(newer):
    assert relate("always squash to one commit", newer, by_user=True) == Judgement.REPLACES


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Never use port 5000.", "Never use port 7000."),
        ("You may use npm.", "You may use pnpm."),
        ("Use tabs for Go", "Use spaces"),
        ("Always run tests before deploying", "Don't run tests before building"),
        ("Always sign and squash commits", "Never sign commits"),
        ("Always use pnpm and never commit to main", "Use yarn"),
        ("Never deploy without asking", "Never deploy"),
    ],
)
def test_a_rule_that_may_still_hold_in_part_is_not_ended(older, newer):
    assert relate(older, newer, by_user=True) not in ACTED_ON
