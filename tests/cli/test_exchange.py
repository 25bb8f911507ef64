import json


def test_rows_are_imported_once_and_exported_again(cli, tmp_path):
    (rows := tmp_path / "rows.jsonl").write_text('{"text": "Queues are FIFO", "topic": "queues"}\n')
    assert cli("import", rows).stdout == "Imported 1 memory.\n"
    assert json.loads(cli("import", rows, "--json").stdout)["added"] == 0
    cli("export", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text())["text"] == "Queues are FIFO"
    assert "--format" in cli("export", tmp_path / "out.csv", ok=False).stderr


def test_what_was_imported_is_found_by_meaning_at_once(cli, online, store, tmp_path):
    (rows := tmp_path / "rows.jsonl").write_text('{"text": "The car needs new tyres"}\n')
    cli("import", rows)
    assert store.index().query("SELECT count(*) FROM vectors") == [(1,)]


def test_a_logged_event_keeps_its_page_through_an_export(cli, tmp_path):
    cli("log", "Shipped the ledger")
    cli("export", tmp_path / "all.jsonl")
    assert "Nothing new" in cli("import", tmp_path / "all.jsonl").stdout
    assert "latest session" not in cli("retro").stdout
