import json

import pytest

from tests.services import Services


@pytest.fixture
def services(monkeypatch):
    """The outside services on loopback. A request for any other host is refused, and fails."""
    with Services() as served:
        for name, value in served.fence().items():
            monkeypatch.setenv(name, value)
        yield served
    assert not served.strays


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    asked = []
    monkeypatch.setattr("repae.sources.client.sleep", asked.append)
    return asked


@pytest.fixture
def step(repae, services, tmp_path, monkeypatch):
    """Run a download step against `services` in a scratch folder; gives its error, if any."""
    monkeypatch.chdir(tmp_path)
    outputs = {"look_up_taxids": "answers"}

    def run(name, url, *flags, access=None, **options):
        settings = {"cache": "cache", "online": True, "attempts": 4, **(access or {})}
        output = outputs.get(name) or name.removeprefix("download_")
        for file in ("got", "record"):
            (tmp_path / file).unlink(missing_ok=True)
        options |= {"url": url, "access": json.dumps(settings), output: "got", "record": "record"}
        arguments = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        code, _, error = repae("step", name, *flags, *arguments)
        assert code in (0, 2) and not list(tmp_path.rglob("*partial"))
        assert (tmp_path / "got").exists() == (tmp_path / "record").exists() == (code == 0)
        return error.splitlines()[-1].removeprefix("repae: error: ") if code else ""

    return run
