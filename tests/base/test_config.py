import json

import pytest

from memhooks.base.config import config_path, load_config
from memhooks.base.errors import MemhooksError


def test_a_change_keeps_the_rest_of_the_file(cli, home):
    home.create()
    before = '\ufeff# mine\r\nOff-Projects = [\r\n  "a",\r\n]\r\njournal_days = 3 # short'
    config_path(home).write_bytes(before.encode())
    cli("config", "off_projects", '["b"]')
    cli("config", "llm_model", "small one")
    assert config_path(home).read_bytes().decode() == (
        '\ufeff# mine\r\noff_projects = ["b"]\r\njournal_days = 3 # short\r\n'
        'llm_model = "small one"\r\n'
    )
    assert json.loads(cli("config", "--json").stdout)["journal_days"] == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [("of = true", "no setting 'of'"), ('off = "yes"', "true or false"), ("off =", "config.toml")],
)
def test_a_bad_file_names_its_fault(home, text, cause):
    home.create()
    config_path(home).write_text(text)
    with pytest.raises(MemhooksError, match=cause):
        load_config(home)


def test_a_bad_value_is_refused_and_nothing_is_written(cli, home):
    assert "whole number" in cli("config", "journal_days", "soon", ok=False).stderr
    assert not config_path(home).exists()
