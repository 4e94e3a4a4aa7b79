"""Reading a config's file, and finding the files that it names."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from snakemake.common.configfile import load_configfile
from snakemake.exceptions import WorkflowError

from repae.config.schema import Config
from repae.errors import UserError


def read_config(file: Path) -> dict[str, Any]:
    """As Snakemake reads it, but a repeated key is refused: YAML would keep only the last."""
    if not file.is_file():
        raise UserError(f"{file}: no such file; `repae init` writes a config")
    try:
        given: dict[str, Any] = load_configfile(file)
    except UnicodeDecodeError:
        raise UserError(f"{file}: not UTF-8 text; save it again as UTF-8") from None
    except WorkflowError as error:
        raise UserError(f"{file}: {_syntax_problem(error)}") from None
    # JSON, which Snakemake also reads, may be indented with tabs.
    tree = yaml.compose(file.read_text("utf-8").expandtabs(1))
    for first, again in _repeated_keys(tree, set()):
        raise UserError(
            f"{file}: line {again.start_mark.line + 1}: `{again.value}` is already set on line "
            f"{first.start_mark.line + 1}; put all that belongs to it under one `{again.value}:`"
        )
    return given


def _syntax_problem(error: Any) -> str:
    while error and not getattr(error, "problem_mark", None):
        error = error.__context__
    if not error:
        return "holds no `key: value` lines; `repae init` writes an example"
    return (
        f"line {error.problem_mark.line + 1}: not YAML ({error.problem}); indent evenly with "
        "spaces, close each bracket, and put a path with odd characters in 'single quotes'"
    )


def _repeated_keys(node: yaml.Node, seen: set[int]) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    if isinstance(node, yaml.ScalarNode) or id(node) in seen:  # an alias repeats a node
        return
    seen.add(id(node))
    children = node.value
    if isinstance(node, yaml.MappingNode):
        keys: dict[str, yaml.Node] = {}
        for key, _ in node.value:
            if key.value != "<<" and (first := keys.setdefault(str(key.value), key)) is not key:
                yield first, key
        children = [value for _, value in node.value]
    for child in children:
        yield from _repeated_keys(child, seen)


def require_inputs(config: Config, file: Path, folder: Path) -> None:
    """Refuse a file that the config names and a run in `folder` would neither find nor make."""
    made = [config.outdir, *([config.demo_inputs.folder] if config.demo_inputs else [])]
    for place, path in config.local_files().items():
        if (folder / path).exists() or any(m.parts and path.is_relative_to(m) for m in made):
            continue
        siblings = [sibling.name for sibling in (folder / path).parent.glob("*")]
        advice = "check the path"
        if (file.parent / path).exists():
            advice = f"paths start from where repae runs, so write {file.parent / path}"
        elif nearest := difflib.get_close_matches(path.name, siblings, n=1, cutoff=0.8):
            advice = f"did you mean {path.with_name(nearest[0])}?"
        raise UserError(f"{file}: {place}: there is no {(folder / path).absolute()}; {advice}")
