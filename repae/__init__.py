"""Replicated sparse autoencoders for protein families, and RBMs for binary traits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from repae.errors import UserError

if TYPE_CHECKING:
    from repae.api.autoencoder import Autoencoder
    from repae.api.rbm import RBM
    from repae.api.reading import read_alignment, read_cohort, read_matrix

__all__ = ["RBM", "Autoencoder", "UserError", "read_alignment", "read_cohort", "read_matrix"]


def __getattr__(name: str) -> Any:
    """Load the API when it is first used, since torch and scikit-learn take seconds to import."""
    if name == "__version__":
        return import_module("importlib.metadata").version("repae")
    if name not in __all__:
        raise AttributeError(f"module 'repae' has no attribute {name!r}")
    module = "reading" if name.startswith("read_") else name.lower()
    return getattr(import_module(f"repae.api.{module}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
