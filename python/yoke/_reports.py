"""What a solve says of itself. include/yoke/solve.h and stack.h define the same fields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    """How one system was solved."""

    precision: str  # of the factors that gave the answer
    method: str
    kernel: str
    devices: str
    factorizations: int  # more than 1 if the solver climbed to a higher precision
    iterations: int
    backward_error: float  # the largest |b - Ax| / (|A||x| + |b|), entry by entry
    condition_estimate: float
    equilibrated: bool
    int8_share: float
    seconds: float


@dataclass(frozen=True)
class StackReport:
    """How a stack was solved. The iterations and the error are the largest over its systems."""

    count: int
    solved_singly: int  # systems that the kernels for stacks left to the general solver
    kernel: str
    iterations: int
    backward_error: float
    seconds: float
