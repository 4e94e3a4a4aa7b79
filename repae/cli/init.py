"""`repae init`: the files that a new project starts from."""

from pathlib import Path

from repae.bundle import ROOT

_FILES = {"config.yaml": "config/starter.yaml", "slurm/config.yaml": "slurm/config.yaml"}


def init_folder(folder: Path) -> None:
    for name, source in _FILES.items():
        target, content = folder / name, (ROOT / source).read_bytes()
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("xb") as stream:
                stream.write(content)
        except FileExistsError:
            print(f"kept {target}, which was there already")
        else:
            print(f"wrote {target}")
    print(f"Name your data in {folder / 'config.yaml'}, then run `repae run` in that folder.")
