import pytest

from memhooks.agents import hosts
from memhooks.core.importing import import_path
from memhooks.exchange import claude_memory
from memhooks.recall.loaded_rules import already_says, load_rule_files

RULES = """\
# CLAUDE.md

This file provides guidance to Claude Code.

@docs/more.md

## Testing

- Use pytest,
  never unittest.
- Keep tests quick.

Start the database with:

```sh
make db
```

| Folder | Holds |
|---|---|
| api/ | the handlers |
"""
READ = [
    "Use pytest, never unittest.",
    "Keep tests quick.",
    "Start the database with: make db",
    "Folder: api/; Holds: the handlers",
]


@pytest.mark.parametrize(
    "text", [RULES, "\ufeff" + RULES.replace("\n", "\r\n"), RULES.replace("\n- ", "\n• ")]
)
def test_each_statement_becomes_a_memory_outside_the_core_tier(store, repo, text):
    (repo / "CLAUDE.md").write_bytes(text.encode())
    assert import_path(store, repo / "CLAUDE.md").added == len(READ)
    notes = store.index().notes()
    assert [note.text for note in notes] == READ
    assert {(n.tier, n.source, *n.cues) for n in notes} == {("recall", "CLAUDE.md", "Testing")}
    assert import_path(store, repo).added == 0


def test_a_heading_that_forbids_stays_with_its_lines(store, repo):
    (repo / "AGENTS.md").write_text("## Never\n\n- Push to main\n\n## Notes\n\n- Sign tags\n")
    import_path(store, repo / "AGENTS.md")
    assert [note.text for note in store.index().notes()] == ["Never: Push to main", "Sign tags"]


def test_importing_again_follows_the_file(store, repo):
    for text in ("- Use tabs.\n- Sign tags.\n", "- Sign tags.\n", "- Use tabs.\n- Sign tags.\n"):
        (repo / "AGENTS.md").write_text(text)
        import_path(store, repo / "AGENTS.md")
        assert "".join(f"- {n.text}\n" for n in store.index().notes() if n.holds()) in (
            text,
            "- Sign tags.\n- Use tabs.\n",
        )


def test_a_cursor_rule_concerns_the_files_of_its_globs(store, repo):
    (repo / ".cursor/rules").mkdir(parents=True)
    rule = "---\ndescription: Types\nglobs: *.{ts,tsx}, src/**\n---\n- Never use any.\n"
    (repo / ".cursor/rules/types.mdc").write_text(rule)
    import_path(store, repo)
    (note,) = store.index().notes()
    assert (note.text, note.files) == ("Never use any.", ["*.{ts,tsx}", "src/**"])


def test_a_file_of_claude_codes_memory_is_one_memory(store, tmp_path):
    (folder := tmp_path / "memory").mkdir()
    (folder / "MEMORY.md").write_text(
        "- [No mocks](no_mocks.md) — use a real database\n- `no_mocks.md`: again\n"
    )
    (folder / "no_mocks.md").write_text(
        "---\nname: No mocks\ndescription: for tests\ntype: feedback\n---\n"
        "Use a real database.\n\n**Why:** a mock hid a bad migration.\n"
    )
    import_path(store, folder)
    (note,) = store.index().notes()
    assert note.text == "Use a real database. **Why:** a mock hid a bad migration."
    assert (note.kind, note.author, note.cues) == ("preference", "agent", ["for tests"])


def test_a_linked_file_is_imported_once_and_none_of_it_is_told_again(store, repo):
    (repo / "AGENTS.md").write_text(RULES)
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    import_path(store, repo)
    assert [" ".join(note.text.split()) for note in store.index().notes()] == READ
    assert already_says(load_rule_files(repo, ["CLAUDE.md"]), READ[-1])


def test_a_copy_for_another_agent_makes_no_twins(store, repo):
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        (repo / name).write_text(RULES)
    assert import_path(store, repo).added == len(READ)
    (repo / "AGENTS.md").write_text("")
    import_path(store, repo)
    assert len(store.index().notes()) == len(READ)


@pytest.mark.parametrize("globs", ['"**/*.go,go.mod"', "\n  - '**/*.go'\n  - go.mod"])
def test_copilots_instructions_apply_to_their_files(store, repo, globs):
    path = repo / "go.instructions.md"
    path.write_text(f"---\napplyTo: {globs}\n---\n- Wrap errors.\n")
    import_path(store, path)
    assert [(n.text, n.files) for n in store.index().notes()] == [
        ("Wrap errors.", ["**/*.go", "go.mod"])
    ]


def test_a_claude_memory_takes_its_kind_and_date_from_nested_metadata(store, tmp_path):
    (folder := tmp_path / "memory").mkdir()
    (folder / "MEMORY.md").write_text("")
    front = "metadata:\n  type: feedback\n  modified: 2026-03-04T10:00:00.000Z"
    (folder / "a.md").write_text(f"---\n{front}\n---\nKeep replies short.\n")
    [note] = claude_memory.read(store, folder)
    assert (note.kind, note.at[:10]) == ("preference", "2026-03-04")


def write(repo, name, text):
    (repo / name).parent.mkdir(parents=True, exist_ok=True)
    (repo / name).write_text(text)


@pytest.mark.parametrize(
    ("name", "front", "files"),
    [
        (".windsurf/rules/a.md", "trigger: glob\nglobs: **/*.py, bin/*", ["**/*.py", "bin/*"]),
        (".kiro/steering/a.md", 'fileMatchPattern: "api/**"', ["api/**"]),
        (
            ".clinerules/a.md",
            "paths:\n  - **/*.go # Go\n  - cmd/**\nname: a",
            ["**/*.go", "cmd/**"],
        ),
        (".roo/rules-code/a.md", "globs: null", []),
        (".cursor/rules/a.mdc", 'globs: app/[id]/*, "My Docs/*"', ["app/[id]/*", "My Docs/*"]),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", []),
        (".github/instructions/a.instructions.md", "applyTo: ['*.rb,*.erb']", ["*.rb", "*.erb"]),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', []),
        ("packages/web/AGENTS.md", "name: web", ["packages/web/**"]),
        (
            "web/.cursor/rules/a.mdc",
            "globs: >-\n  src/*.ts *.css",
            ["web/src/*.ts", "web/**/*.css"],
        ),
        (".claude/CLAUDE.md", "name: all", []),
        ("QWEN.md", "name: all", []),
        ("agents.md", "name: all", []),
    ],
)
def test_each_agents_rules_are_found_and_tied_to_their_files(store, repo, name, front, files):
    write(repo, name, f"---\n{front}\n---\n- Wrap errors.\n")
    import_path(store, repo)
    assert [(n.text, n.tier, n.files) for n in store.index().notes()] == [
        ("Wrap errors.", "recall", files)
    ]


def test_a_page_about_agents_and_an_agents_worktree_give_no_rules(store, repo):
    for name in ("docs/agents.md", "docs/user-agents.md", ".claude/worktrees/a/CLAUDE.md"):
        write(repo, name, f"About {name}.\n")
    import_path(store, repo)
    assert [note.tier for note in store.index().notes()] == ["archival"] * 2


def test_importing_again_follows_the_globs(store, repo):
    for glob in ("*.js", "*.ts"):
        write(repo, "a.mdc", f"---\nglobs: {glob}\n---\n- Never use any.\n")
        import_path(store, repo / "a.mdc")
        assert [note.files for note in store.index().notes()] == [[glob]]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("## Never\n### In tests\n- Sleep\n## Notes\n- Sign", ["Never: Sleep", "Sign"]),
        ("## Do's and don'ts\n### Do\n- Sign\n### ❌\n- Sleep", ["Sign", "❌: Sleep"]),
        ("<never_do>\n- Sleep\n</never_do>\n- Sign", ["never do: Sleep", "Sign"]),
        ('<example type="bad">\n```\n<b>Hi</b>\n```\n</example>', ["example type bad: <b>Hi</b>"]),
        ("## Niemals\n- Tests löschen", ["Niemals: Tests löschen"]),
        ("**Don't**\n- Sleep\n- Print", ["**Don't**: Sleep; Print"]),
        ("[![CI](b.svg)](ci)\n\n- [Build](#build)\n  - [Test](#test)\n- Sign", ["Sign"]),
    ],
)
def test_no_statement_is_turned_round_or_says_nothing(store, repo, text, read):
    write(repo, "AGENTS.md", text)
    import_path(store, repo)
    assert [note.text for note in store.index().notes()] == read


@pytest.mark.parametrize("name", [".claude/rules/api.md", "api/CLAUDE.md"])
def test_a_rule_that_the_agent_loads_for_a_folder_is_not_told_again(store, repo, name):
    write(repo, name, "- Wrap errors.\n")
    for agent, is_loaded in (("claude-code", True), ("codex", False)):
        loaded = load_rule_files(repo, hosts.load(agent).rule_files, [name, "cli"])
        assert already_says(loaded, "Wrap errors.") is is_loaded


def test_numbered_steps_and_code_are_known_to_be_loaded(store, repo):
    write(repo, "CLAUDE.md", "To release:\n\n1. Tag it\n2. Run\n   ```sh\n   make dist\n   ```\n")
    import_path(store, repo)
    (note,) = store.index().notes()
    assert already_says(load_rule_files(repo, ["CLAUDE.md"]), note.text)


def test_a_claude_memory_may_have_only_its_description(store, tmp_path):
    write(tmp_path, "memory/MEMORY.md", "- [Staging](a.md)\n")
    write(tmp_path, "memory/a.md", "---\ndescription: Staging is read-only\n---\n")
    [note] = claude_memory.read(store, tmp_path / "memory")
    assert note.text == "Staging is read-only"
