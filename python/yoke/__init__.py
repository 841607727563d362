"""Dense linear systems, solved in low precision to FP64 accuracy."""

from ._native import version as __version__

__all__ = ["__version__"]
