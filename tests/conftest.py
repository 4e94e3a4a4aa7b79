import os
from pathlib import Path

import pytest

from repae.cli.main import main


@pytest.fixture(scope="session")
def real_data():
    """The folder of real alignments, taxonomies and tables; tests that use it skip without it."""
    folder = os.environ.get("REPAE_TEST_DATA")
    if not folder:
        pytest.skip("REPAE_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def repae(capsys):
    """Run the command line in this process; gives its exit status, stdout and stderr."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return (stopped.value.code, *capsys.readouterr())

    return run


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, and parallel workers must agree on every test's id."""
    return argname if isinstance(val, bytes) else None
