from memhooks.base.events import Event
from memhooks.learn import commands
from memhooks.resume.starters import NONE, STARTERS, use_starter
from tests.support import texts


def test_the_test_command_is_found_on_a_page_named_in_another_case(store):
    store.scope().write("topics/Commands.md", "# Commands\n")
    for number in range(3):
        run = Event("command", session=f"s{number}", at=number + 1.0, command="pytest")
        run.outcome, run.cwd = "passed", str(store.project.root)
        commands.learn(store, [run])
    assert texts(store) == ["Run the tests with `pytest`."]


def test_a_starter_is_found_on_a_page_named_in_another_case(store):
    store.scope().write("topics/What To Remember.md", "# What To Remember\n")
    use_starter(store, next(iter(STARTERS)))
    use_starter(store, NONE)
    assert texts(store) == []
