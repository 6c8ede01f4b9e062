from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits
from typer.testing import CliRunner

from shapelab.cli.app import app

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def shapelab(tmp_path, monkeypatch):
    """Run the command line in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, only_results=False):
        result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout if only_results else result.output

    return run


@pytest.fixture
def example():
    """Load a bundled example's model section and data."""
    from shapelab.config.loading import load_config
    from shapelab.experiments.run import load_data

    def load(name):
        source = load_config(name)
        return source.config.model, load_data(source)

    return load


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = Path(tmp_path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
