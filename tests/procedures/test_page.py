import pytest
from hypothesis import given

from memhooks.procedures import page
from memhooks.procedures.model import Version
from tests.strategies import markdown

CLEAN = "# Ship\n\n- On: `git push`\n- On: `make ship`\n- After: `pytest`\n- Clean: yes\n"


def read(text):
    return page.read(text, "procedures/file.md", "project")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace("- ", "–\t"),
        CLEAN.replace("- After", "after"),
        CLEAN.replace("After:", "After"),
        CLEAN.replace(": ", "："),
        CLEAN.replace("\n- On: `make", ", or `make"),
        CLEAN + "\nCheck\n\nAfter `that`, rest.\nNote: this is prose.\n",
    ],
)
def test_a_page_as_people_type_it_reads_like_a_clean_one(text):
    procedure = read(text)
    assert (procedure.name, procedure.problems) == ("Ship", ())
    assert procedure.current.triggers == ("git push", "make ship")
    assert [p.key for p in procedure.current.preconditions] == [("after", "pytest"), ("clean", "")]


def test_a_name_is_not_a_version():
    procedure = read(CLEAN.replace("Ship", "Version bump"))
    assert (procedure.name, procedure.version) == ("Version bump", 1)


@given(markdown)
def test_nothing_on_a_page_hides_a_version_that_is_added(before):
    added = Version(("git push",), id="new", at="2027-01-01")
    assert "git push" in read(f"{before}\n\n{page.section(added)}").current.triggers
