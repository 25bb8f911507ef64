"""Hosts change their formats unannounced. No record of another shape may end an import."""

import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memhooks.core import importing
from tests.strategies import json_values
from tests.transcripts import CAPTURED


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
@settings(
    max_examples=settings().max_examples // 6,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.randoms(use_true_random=True), json_values | st.sampled_from(["\ud800", "/\0"]))
def test_fields_of_any_type_are_passed_over(store, tmp_path, agent, random, value):
    text = (CAPTURED / f"{agent}.jsonl").read_text().replace("/home/user/project", str(tmp_path))
    records = [json.loads(line) for line in text.splitlines()]
    whole, path = json.dumps(records[0]), tmp_path / "session.jsonl"
    spots = [place for record in records for place in places(record)]
    for holder, key in random.sample(spots, len(spots) // 30):
        holder[key] = value
    path.write_text("\n".join([whole, *map(json.dumps, records)]))
    shutil.rmtree(store.home.journal, ignore_errors=True)
    report = importing.import_path(store, path)
    assert report.sessions or report.skipped or report.broken_lines
