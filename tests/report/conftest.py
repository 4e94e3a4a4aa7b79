import contextlib
import io
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from repae.cli.main import main
from tests.report.study import CONFIG, planned_steps, write_inputs
from tests.running import ROOT, snakemake


@dataclass(frozen=True)
class Study:
    folder: Path
    steps: list[tuple[list[str], str]]

    @property
    def results(self):
        return self.folder / "results"

    @property
    def page(self):
        return (self.results / "report.html").read_text("utf-8")

    def run(self, *names, of=""):
        """Run in this process the named steps, or all, whose command mentions `of`."""
        for arguments, stdin in self.steps:
            if (not names or arguments[1] in names) and of in " ".join(arguments):
                with contextlib.chdir(self.folder), pytest.MonkeyPatch.context() as patch:
                    patch.setattr(sys, "stdin", io.StringIO(stdin))
                    with pytest.raises(SystemExit) as stopped:
                        main(list(map(_with_captions, arguments)))
                assert not stopped.value.code, arguments


def _with_captions(argument):
    """Snakemake's copies of the captions last only as long as its run."""
    is_caption = argument.endswith(".rst")
    return str(ROOT / "workflow/report" / Path(argument).name) if is_caption else argument


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The workflow's own commands, without the cost of a new Python for each."""
    folder = tmp_path_factory.mktemp("study")
    write_inputs(folder)
    dry_run = snakemake(folder, CONFIG, "--dry-run", "--printshellcmds").stdout
    made = Study(folder, list(planned_steps(folder, dry_run)))
    made.run()
    return made


@pytest.fixture
def copy(study, tmp_path):
    shutil.copytree(study.results, tmp_path / "results")
    return Study(tmp_path, study.steps)
