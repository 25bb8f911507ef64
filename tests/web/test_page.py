"""The page in a real Chromium."""

import os

import pytest
from playwright.sync_api import expect, sync_playwright

from memhooks import Memory
from memhooks.base.model import Note
from memhooks.cli.web import VIEWS
from memhooks.procedures import book
from memhooks.resume.cards import correct, read_card
from memhooks.store.proposals import pending, propose
from tests.hooking import Agent
from tests.web.sample import TASK, fill, rule
from tests.web.serving import chromium_path, local_page

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not (path := chromium_path()):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, store):
    """Opens a view. A script error, or a request to anywhere else, fails the test."""
    faults = []
    with local_page(store) as (url, _), browser.new_context() as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request))

        def go(view):
            page.goto("about:blank")
            page.goto(f"{url}#{view}")
            page.wait_for_selector("main[aria-busy=false]")
            return page

        yield go
    assert faults == []


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def told(page, message):
    expect(page.locator("#toast")).to_contain_text(message)


def test_a_correction_survives_the_next_stop(visit, store, repo):
    agent = Agent(store.home, repo)
    agent.prompt("Add pagination to the orders endpoint")
    agent.edit("orders.py")
    agent.stop("Added a cursor.")
    page = visit("card")
    press(page, "Correct")
    page.get_by_label("Task").fill("Paginate orders by cursor")
    page.get_by_label("Remaining").fill("Document the cursor\nTell the mobile team")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Paginate orders by cursor")).to_be_visible()

    agent.prompt("yes, continue")
    agent.edit("orders.py", "more")
    agent.stop("Added a limit.")
    entry = read_card(store).entries[0]
    assert entry.task == "Paginate orders by cursor"
    assert entry.remaining == ["Document the cursor", "Tell the mobile team"]
    assert "done" not in entry.corrected


def test_pick_confirm_and_copy_a_task(visit, store):
    fill(store)
    page = visit("card")
    expect(page.get_by_role("heading", name=TASK)).to_be_visible()
    page.get_by_role("link", name="Verify webhook signature").click()
    press(page, "Resume this task")
    press(page, "Confirm")
    told(page, "Confirmed")
    entry = read_card(store).entries[0]
    assert entry.task.startswith("Verify webhook signature")
    assert entry.corrected == ["task"]
    press(page, "Copy context")
    told(page, "Copied")
    assert f"Task: {entry.task}" in page.evaluate("navigator.clipboard.readText()")
    expect(visit("card?branch=refunds").locator("article h2")).to_contain_text("partial refunds")


def test_search_edit_promote_and_forget(visit, store):
    memory = Memory.of(store)
    id = memory.add("Invoices are sent on Fridays.").id
    memory.add("The cache is Redis.")
    page = visit("memories")
    page.get_by_role("searchbox").fill("invoices")
    expect(page.locator(".rows > li")).to_have_count(1)
    press(page, "Edit")
    page.get_by_label("Text").fill(" ")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("needs some text")
    page.get_by_label("Text").fill("Invoices are sent on Mondays.")
    press(page, "Save")
    expect(page.locator(".rows")).to_contain_text("Mondays")
    press(page, "Promote to core")
    expect(page.locator(".rows .badge")).to_have_text("core")
    assert (memory.get(id).text, memory.get(id).tier) == ("Invoices are sent on Mondays.", "core")
    press(page, "Forget")
    press(page.get_by_role("dialog"), "Forget")
    told(page, "Forgotten")
    assert [note.text for note in store.index().notes()] == ["The cache is Redis."]


def test_a_stale_row_changes_nothing_and_shows_what_is_there(visit, store):
    memory = Memory.of(store)
    id = memory.add("Invoices are sent on Fridays.").id
    page = visit("memories")
    memory.update(id, text="Invoices are sent on Mondays.")
    press(page, "Promote to core")
    told(page, "has changed since")
    expect(page.locator(".rows")).to_contain_text("Mondays")

    press(page, "Forget")
    memory.update(id, text="Invoices are sent on Tuesdays.")
    press(page.get_by_role("dialog"), "Forget")
    expect(page.get_by_role("alert")).to_contain_text("Tuesdays")
    press(page, "Cancel")
    expect(page.locator(".rows")).to_contain_text("Tuesdays")

    press(page, "Edit")
    page.get_by_label("Text").fill("Invoices are sent daily.")
    memory.update(id, text="Invoices are sent on Sundays.", cues="billing day")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Sundays")
    assert (memory.get(id).text, memory.get(id).tier) == ("Invoices are sent on Sundays.", "recall")
    press(page, "Save")
    told(page, "Saved")
    assert (memory.get(id).text, memory.get(id).cues) == (
        "Invoices are sent daily.",
        ["billing day"],
    )


def test_a_stale_procedure_is_not_removed(visit, store):
    memory = Memory.of(store)
    memory.save_procedure("push", "git push", after="pytest")
    page = visit("procedures")
    memory.save_procedure("push", after="make lint")
    press(page, "Remove")
    told(page, "has changed since")
    expect(page.locator("article")).to_contain_text("make lint")
    assert len(memory.procedures()) == 1


def test_triggers_and_cues_are_shown_and_edited(visit, store):
    memory = Memory.of(store)
    id = memory.add("PRs start as drafts.", on="gh pr create", expect="--draft").id
    page = visit("memories")
    expect(page.locator(".rows code")).to_have_text(["gh pr create", "--draft"])
    press(page, "Edit")
    page.get_by_label("At a file").fill("**/*.go\n\ndocs")
    page.get_by_label("When a prompt").fill("ship it")
    press(page, "Save")
    told(page, "Saved")
    note = memory.get(id)
    assert (note.on, note.files, note.cues) == (["gh pr create"], ["**/*.go", "docs"], ["ship it"])


def test_a_long_list_stays_long_after_a_change(visit, store):
    store.add_new(Note(f"Note {number}.") for number in range(60))
    page = visit("memories")
    rows = page.locator(".rows > li")
    expect(rows).to_have_count(50)
    press(page, "Show more")
    press(rows.nth(59), "Promote to core")
    expect(rows.nth(59).locator(".badge")).to_have_text("core")


def test_by_keyboard_alone(visit, store):
    page = visit("card")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    page.keyboard.type("Port 3 is for metrics/health.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".rows")).to_contain_text("Port 3 is for metrics/health.")
    expect(page.get_by_role("button", name="Remember")).to_be_focused()
    page.keyboard.press("3")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()


def test_review(visit, store):
    texts = ("Never push on Fridays.", "Always write tests first.", "Use tabs.")
    propose(store, *(rule(text) for text in texts))
    page = visit("review")
    rows = page.locator(".rows > li")
    press(rows.filter(has_text="Fridays"), "Accept")
    expect(rows).to_have_count(2)
    rows.filter(has_text="tests first").get_by_role("button", name="Reject").dblclick(delay=150)
    expect(rows).to_have_count(1)
    press(rows, "Edit")
    page.get_by_label("Text").fill("Use spaces.")
    press(page.get_by_role("dialog"), "Accept")
    expect(rows).to_have_count(0)
    assert pending(store) == []
    assert {note.text for note in store.index().notes()} == {texts[0], "Use spaces."}


def test_procedures_graph_and_injections(visit, store):
    fill(store)
    page = visit("procedures")
    expect(page.locator(".runs i")).to_have_count(16)
    expect(page.locator(".runs .failed")).to_have_count(3)
    expect(page.locator("ins").first).to_contain_text("pnpm db:migrate")
    press(page, "Restore")
    expect(page.locator("del")).to_contain_text("pnpm db:migrate")
    assert book.find(store, "deploy").version == 3

    page = visit("graph?topic=Payments")
    expect(page.locator(".graph a")).to_have_count(3)
    page.locator(".graph").get_by_role("link", name="Ledger").press("Enter")
    expect(page.get_by_role("heading", name="Ledger")).to_be_visible()

    page = visit("why")
    page.locator(".bars").get_by_role("button", name="Prompt").first.click()
    expect(page.locator(".moment:focus")).to_contain_text("shared words")

    page.set_viewport_size({"width": 380, "height": 700})
    for view in VIEWS:
        assert visit(view).evaluate("document.documentElement.scrollWidth") <= 380, view


def test_stored_text_stays_text(visit, store, repo):
    markup = '<img src=x onerror="document.title=1">'
    Memory.of(store).add(f"{markup} `{markup}` [[Other]]", topic=markup, source=markup, tier="core")
    correct(store, task=markup, done=[markup])
    book.save(store, markup, ["make"], [markup], why=markup)
    propose(store, rule(markup, markup))
    Agent(store.home, repo).start()
    for view in VIEWS:
        page = visit(view)
        expect(page.locator("main")).to_contain_text(markup)
        expect(page.locator("main img")).to_have_count(0)


def test_an_empty_store_says_what_to_do_in_either_theme(visit):
    for view in VIEWS:
        page = visit(view)
        expect(page.locator(".empty h2")).to_contain_text("No")
    colour = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colour)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(colour) != light
    press(page, "Light or dark")
    assert visit("card").evaluate(colour) == light
