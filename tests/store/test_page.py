import pytest
from hypothesis import given

from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note
from memhooks.store.intake import clean_text
from memhooks.store.page import Page, file_name, links_in, topic_of
from tests.strategies import markdown

CLEAN = "- Use pnpm\n- Deploy on Fridays\n"


def page(text):
    return Page(text, "topics/build.md")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace("- ", "* "),
        CLEAN.replace("- ", "+\t"),
        CLEAN.replace("- ", "• "),
        CLEAN.replace("- ", "・"),
        "<<<<<<< HEAD\n- Use pnpm\n=======\n- Deploy on Fridays\n>>>>>>> other\n",
        "--- \n\ntags:\n  - one\n---\n" + CLEAN,
        "1. Use pnpm\n2) Deploy on Fridays",
        "# Title\n\nSome prose.\n\n- Use pnpm  \n\n\n- Deploy on\n  Fridays\n",
        "---\ntags:\n  - one\n---\n" + CLEAN,
        "---\n" + CLEAN + "---\n",
        CLEAN + "\n```\n- not a memory\n```\n* * *\n<!--\n- nor this\n-->\n",
    ],
)
def test_a_page_as_people_type_it_reads_like_a_clean_one(text):
    assert [(n.id, n.text) for n in page(text).notes()] == [
        (n.id, n.text) for n in page(CLEAN).notes()
    ]
    assert [note.text for note in page(text).notes()] == ["Use pnpm", "Deploy on Fridays"]


def test_adding_keeps_every_other_byte_and_the_line_ends():
    head = "\ufeff---\r\nmine: [1,  2] # kept\r\n---\r\nProse.\r\n\r\n* Old\r\n"
    tail = "\r\n## Timeline\r\n\r\n* Then\r\n\r\n## After\r\nMore"
    changed = page(head + tail).rewritten(add=[Note("New", id="1")])
    assert changed == head + '- New <!-- mh:{"id":"1"} -->\r\n' + tail


def test_timeline_notes_go_under_the_timeline_and_the_rest_above():
    notes = [Note("Then", id="1", timeline=True), Note("Now", id="2")]
    once = page(page("").rewritten(add=notes))
    twice = page(once.rewritten(add=notes))
    assert [(n.text, n.timeline) for n in twice.notes()] == [
        *[("Now", False)] * 2,
        *[("Then", True)] * 2,
    ]


@given(markdown, markdown)
def test_any_text_comes_back_whole_from_any_page_and_forges_nothing(before, text):
    text = clean_text(text) or "x"
    old = page(before)
    new = page(old.rewritten(add=[Note(text, id="mine", tier="archival", source="--> <!--")]))
    (mine,) = [note for note in new.notes() if note.id == "mine"]
    assert (mine.text, mine.tier, mine.source) == (text, "archival", "--> <!--")
    assert {n.text for n in old.notes()} <= {n.text for n in new.notes()}


def test_damaged_bookkeeping_leaves_the_text_a_memory():
    notes = page('- One <!-- mh:{"id": -->\n- Two <!-- mh:{"at":"soon","kind":7} -->\n').notes()
    assert [(n.text, n.at, n.kind) for n in notes] == [("One", "", "fact"), ("Two", "", "fact")]


def test_checkboxes_are_todos():
    notes = page("- [ ] Write docs\n- [x] Ship\n").notes()
    assert [(n.text, n.kind, n.holds()) for n in notes] == [
        ("Write docs", "todo", True),
        ("Ship", "todo", False),
    ]


def test_front_matter_gives_the_top_of_the_page_its_tier():
    notes = page("---\nTier: Core\n---\n- Now\n## Timeline\n- Then\n").notes()
    assert [note.tier for note in notes] == ["core", "recall"]


def test_setting_front_matter_keeps_the_other_keys():
    text = page("---\naliases:\n  - a\nmine: x # kept\n---\n- One\n").with_front_matter(
        "aliases", ["b"]
    )
    assert text == "---\naliases:\n- b\nmine: x # kept\n---\n- One\n"


@pytest.mark.parametrize(
    "topic", ["../../up", "a/b", "CON", ".hidden", "100%2F", "end.", "배포 규칙"]
)
def test_a_topic_becomes_one_safe_file_name_and_back(topic):
    name = file_name(topic)
    assert "/" not in name and not name.startswith(".") and name != "CON.md"
    assert topic_of(name) == topic


def test_an_overlong_topic_is_refused():
    with pytest.raises(MemhooksError, match="200 bytes"):
        file_name("x" * 201)


def test_links_are_found_outside_code():
    assert links_in("[[Acme|us]], [[Build#x]], `[[bin]]`, if [[ -f x ]]") == ["Acme", "Build"]


@pytest.mark.parametrize(
    "front",
    [
        "\ntier: core\naliases: [a]",
        "tier:core\naliases: [a]",
        "tier: core\r\naliases:\r\n\t- a",
        "title: Build: the notes\ntier: core\naliases:\n- a",
        "deep: " + "[" * 20_000 + "]" * 20_000 + "\ntier: core\naliases: [a]",
    ],
    ids=lambda front: front[:20],
)
def test_one_slip_in_the_front_matter_hides_none_of_it(front):
    read = page(f"---\n{front}\n---\n- One\n")
    assert (read.tier, read.front_matter["aliases"]) == ("core", ["a"])


def test_yaml_aliases_are_not_unfolded():
    levels = [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)]
    read = page(f"---\na0: &a0 [x]\n{''.join(levels)}aliases: *a11\n---\n")
    assert read.front_matter["aliases"] == "*a11"


@given(markdown)
def test_any_front_matter_is_read_and_can_be_added_to(front):
    changed = page(page(f"---\nkey: {front}\n---\n").with_front_matter("tier", "archival"))
    assert changed.front_matter


def test_half_a_surrogate_pair_in_the_bookkeeping_is_damage():
    (note,) = page('- One <!-- mh:{"source":"\\ud800"} -->').notes()
    assert (note.text, note.source) == ("One", "")


def test_thousands_of_open_blocks_hide_no_memory():
    assert len(page("<!--\n" * 50_000 + '- One <!-- mh:{"id":"1"} -->').bullets) == 1


@pytest.mark.parametrize("opening", ["<!--mh:", "<!--\xa0mh:", "<!--  mh: ", "\n  <!--mh:"])
@pytest.mark.parametrize("closing", ["-->", "\xa0-->"])
def test_a_reformatted_comment_is_still_bookkeeping(opening, closing):
    line = f'- Port is 80 {opening}{{"id":"abc123","source":"cli"}}{closing}\n'
    (note,) = Page(line, "topics/a.md").notes()
    assert (note.id, note.text, note.source) == ("abc123", "Port is 80", "cli")
