import pytest


def test_a_batch_saves_its_tables_at_its_end_even_after_an_error(store):
    local = store.local
    with pytest.raises(KeyboardInterrupt), local.batch():
        for _ in range(2):
            with local.table("edits") as edits:
                edits["count"] = edits.get("count", 0) + 1
        assert local.read_table("edits") == {}
        raise KeyboardInterrupt
    assert local.read_table("edits") == {"count": 2}
