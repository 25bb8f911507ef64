import pytest

from tests.sync.machines import Machine, bare_repo


@pytest.fixture
def hub(tmp_path):
    return bare_repo(tmp_path / "hub.git")


@pytest.fixture
def laptop(tmp_path, hub):
    machine = Machine(tmp_path / "laptop")
    machine.sync(hub)
    return machine


@pytest.fixture
def desktop(tmp_path, hub):
    machine = Machine(tmp_path / "desktop", "https://example.com/team/shop")
    machine.sync(hub)
    return machine


@pytest.fixture
def settle(laptop, desktop):
    """Sync until both machines have everything."""

    def run():
        for machine in (laptop, desktop, laptop):
            machine.sync()
        assert laptop.pages() == desktop.pages()

    return run
