"""Versioned safetensors files: named arrays plus a JSON description."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from repae.errors import UserError
from repae.files import atomic


@dataclass(frozen=True)
class Format:
    """A kind of stored file. Raise `version`, and migrate, when its contents change meaning."""

    name: str
    version: int
    private: bool = False  # readable by its owner alone, from the first byte written

    def save(self, path: Path, arrays: Mapping[str, np.ndarray], info: Mapping[str, Any]) -> None:
        # One metadata key: safetensors writes several in random order.
        header = json.dumps({"format": self.name, "version": self.version, "info": info})
        packed = {key: np.ascontiguousarray(array) for key, array in arrays.items()}
        with atomic(path) as scratch:
            scratch.touch(0o600 if self.private else 0o666)
            scratch.write_bytes(save(packed, metadata={"repae": header}))

    def load(self, path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        if not path.is_file():
            raise UserError(f"{path}: no such file")
        try:
            with safe_open(path, framework="numpy") as stored:
                header = json.loads((stored.metadata() or {}).get("repae", "{}"))
                self._check(path, header)
                return {key: stored.get_tensor(key) for key in stored.offset_keys()}, header["info"]
        except (SafetensorError, json.JSONDecodeError) as error:
            raise UserError(f"{path}: damaged, or not a repae {self.name} file") from error

    def _check(self, path: Path, header: Mapping[str, Any]) -> None:
        if header.get("format") != self.name:
            raise UserError(f"{path}: not a repae {self.name} file")
        if header["version"] > self.version:
            raise UserError(
                f"{path}: {self.name} format {header['version']} is newer than this repae "
                f"reads ({self.version}); upgrade repae"
            )
