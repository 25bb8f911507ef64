import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

SCRIPT = ROOT / "installers" / "setup.py"


def test_another_program_called_memhooks_is_not_replaced(tmp_path, capsys):
    theirs, ours = Path.home() / ".local/bin/memhooks", tmp_path / "venv" / "memhooks"
    for path in (theirs, ours):
        path.parent.mkdir(parents=True)
        path.write_text(str(path))
    runpy.run_path(str(SCRIPT))["put_on_path"](ours)
    assert theirs.read_text() == str(theirs)
    assert f"put {ours.parent} first on your PATH" in capsys.readouterr().out


@pytest.mark.skipif(os.environ.get("CI") != "true", reason="downloads every dependency")
def test_one_command_gives_a_working_install(tmp_path):
    user = tmp_path / "Zoë Smith"
    user.mkdir()
    env = os.environ | {"HOME": str(user)}
    subprocess.run([sys.executable, SCRIPT, "claude-code"], env=env, check=True)
    doctor = subprocess.run([user / ".local/bin/memhooks", "doctor"], env=env, capture_output=True)
    assert doctor.returncode == 0 and b"a canary went through" in doctor.stdout, doctor
    assert str(ROOT) not in (user / ".claude/settings.json").read_text()
