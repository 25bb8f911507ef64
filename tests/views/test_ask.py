import json

import pytest

from memhooks.base.model import Note
from memhooks.views.ask import UNKNOWN, ask
from tests.llm_server import serving

PORT = "The billing service listens on port 7310."


@pytest.fixture(autouse=True)
def memories(store):
    old = store.add(Note("The billing service listens on port 80."))
    store.supersede(old, Note(PORT, source="runbook"))
    for text in (
        "The mobile app is built with Expo.",
        "Bo likes tea.",
        "We decided to drop Safari.",
        "The upload limit is 20 MB.",
        "Invoices are archived nightly at 2am.",
        "支付服务的超时时间是30秒。",
    ):
        store.add(Note(text))


def test_it_quotes_the_current_memory_with_its_source(cli):
    printed = cli("ask", "What port does the billing service use?").stdout
    assert printed.startswith(f"“{PORT}” [1]\n\n[1] general") and "runbook" in printed
    assert "30秒" in json.loads(cli("ask", "支付服务的超时时间是多少？", "--json").stdout)["answer"]


@pytest.mark.parametrize(
    "question",
    [
        "What is the capital of Australia?",
        "What port does the search service use?",
        "what port does redis use?",
        "What is the desktop app built with?",
        "What is the billing service password?",
        "How much does the mobile app cost?",
        "Where does Bo work?",
        "What is the download limit?",
        "Where are invoices archived?",
        "Are invoices encrypted?",
        "Why is the mobile app built with Expo?",
        "When was the mobile app built?",
        "Who designed the mobile app?",
        "Why did we drop Safari?",
        "?",
    ],
)
def test_a_memory_on_the_topic_is_not_an_answer(store, question):
    answer = ask(store, question)
    assert (answer.text, answer.citations) == (UNKNOWN, [])


def test_an_answer_is_about_what_was_asked_and_may_name_a_weekday(store):
    store.add(Note("Mina owns the ledger. Releases are cut on Tuesdays."))
    assert ask(store, "who owns search?").text == UNKNOWN
    assert "Tuesdays" in ask(store, "when are releases cut?").text


def test_of_a_long_memory_the_telling_sentence_is_quoted(store):
    store.add(Note("Filler words go here. " * 40 + "Backups run at 03:00. " + "More filler. " * 9))
    assert ask(store, "When do backups run?").text == "“Backups run at 03:00.” [1]"


def test_a_language_model_writes_the_answer_from_the_notes(store, home):
    with serving(home, "Sur le port 7310 [1].", "UNKNOWN") as requests:
        answer = ask(store, "Quel port pour le billing service ?")
        assert (answer.text, answer.citations[0].text) == ("Sur le port 7310 [1].", PORT)
        assert "language of the question" in requests[0]["messages"][0]["content"]
        assert "port 80" not in requests[0]["messages"][1]["content"]
        assert ask(store, "Who runs the billing service?").text == UNKNOWN
        assert not ask(store, "billing port", quote=True).synthesised


@pytest.mark.parametrize("reply", [500, "It is 9999.", "It is 9999 [42]."])
def test_a_failed_or_uncited_answer_gives_way_to_quotes(home, cli, reply):
    with serving(home, reply):
        result = cli("ask", "What port does the billing service use?")
    assert PORT in result.stdout and "9999" not in result.stdout
    assert "Quoting instead" in result.stderr


@pytest.mark.parametrize("reason", ["for JSONB support", "for reliability", "because of joins"])
def test_a_reason_answers_why(store, reason):
    note = store.add(Note(f"We chose Postgres {reason}."))
    assert [cited.id for cited in ask(store, "Why did we choose Postgres?").citations] == [note.id]
