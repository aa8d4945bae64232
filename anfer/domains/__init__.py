"""Abstract domains that run beside the types: the interface, its test suite, and two that are built on it."""

from anfer.domains.bounds import Interval
from anfer.domains.dimensions import Unit
from anfer.domains.interface import Domain, Operation, dtype_of, size_bounds
from anfer.domains.intervals import Intervals
from anfer.domains.suite import check_domain
from anfer.domains.units import Units, in_units

__all__ = [
    "Domain",
    "Interval",
    "Intervals",
    "Operation",
    "Unit",
    "Units",
    "check_domain",
    "dtype_of",
    "in_units",
    "size_bounds",
]
