import threading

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


def test_a_thread_that_shares_the_store_waits_for_its_tables(store):
    first_is_saved = threading.Event()

    def note_error():
        with store.local.table("errors") as errors:
            first_is_saved.wait()
            errors["second"] = 2

    with store.local.table("errors") as errors:
        errors["first"] = 1
        (thread := threading.Thread(target=note_error)).start()
        thread.join(0.1)
    first_is_saved.set()
    thread.join()
    assert store.local.read_table("errors") == {"first": 1, "second": 2}
