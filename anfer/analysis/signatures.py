"""Holding values to declared types."""

import itertools
from collections.abc import Sequence

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Virtual
from anfer.analysis.lattice.identities import substitute
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import as_table
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    NEVER,
    Array,
    Const,
    Items,
    Many,
    Opaque,
    Record,
    Shaped,
    Table,
    Union,
    Value,
    members,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault

_NUMBERS = (bool, int, float, complex)


def apply_signature(signature: Virtual, args: Sequence[Value]) -> Value:
    """The result for these arguments. Raises `Fault` if one of them cannot be what the signature declares."""
    if len(args) != len(signature.parameters):
        raise Fault(TypeError, "arity", f"{describe(signature)} does not take {len(args)} arguments")
    matcher = Matcher(signature.generic)
    for position, (declared, given) in enumerate(zip(signature.parameters, args), 1):
        if not matcher.may_fit(declared, given):
            problem = f"argument {position} must be {describe(matcher.instantiate(declared, True))}"
            raise Fault(TypeError, "signature", f"{problem}, not {describe(given)}", matcher.clash)
    return matcher.instantiate(signature.result)


class Matcher:
    """Binds the generic size names of declared types as it meets them."""

    def __init__(self, generic: frozenset[str] = frozenset()) -> None:
        self.generic = generic
        self.solution: dict[str, Size] = {}
        self.clash: tuple[Size, ...] = ()

    def instantiate(self, declared: Value, keep_names: bool = False) -> Value:
        unbound = {} if keep_names else dict.fromkeys(self.generic, UNKNOWN)
        return substitute(declared, unbound | self.solution)

    def may_fit(self, declared: Value, given: Value) -> bool:
        """False only if no value of `given` is one of `declared`."""
        if declared is ANY or given is ANY or given is NEVER:
            return True
        if isinstance(given, Union) or isinstance(declared, Union):
            return self._some_member_fits(declared, given)
        match declared, given:
            case Shaped(), Shaped():
                if declared.dialect is not given.dialect:
                    return False
                if declared.dtype is not None and given.dtype is not None and declared.dtype != given.dtype:
                    return False
                if declared.shape is None or given.shape is None:
                    return True
                return len(declared.shape) == len(given.shape) and all(map(self._size, declared.shape, given.shape))
            case Shaped(_, shape), _:
                return not shape and scalar_kind(given) in _NUMBERS
            case Items(_, items), Items(_, others):
                return len(items) == len(others) and all(map(self.may_fit, items, others))
            case Items(_, items), Many(_, item, length):
                return self._size(len(items), length) and all(self.may_fit(part, item) for part in items)
            case Many(_, item), Items() | Many():
                return all(self.may_fit(item, part) for part in given.parts)
            case Record(keys, values), Record():
                found = dict(zip(given.keys, given.values))
                return all(key in found and self.may_fit(value, found[key]) for key, value in zip(keys, values))
            case Record() | Table(), Record() | Table():
                return isinstance(declared, Record) or self.may_fit(declared.value, as_table(given).value)
            case Record() | Table(), Opaque(type() as cls, fields) if issubclass(cls, dict):
                return all(self.may_fit(declared, entries) for entries in fields[-1:])
            case Const(), Const():
                return declared is given
        kind = scalar_kind(declared)
        if kind is int and (size := size_of(given)) is not None:
            return self._size(size_of(declared) or UNKNOWN, size)
        if kind in _NUMBERS:  # an int may stand for a float, and so may a NumPy scalar
            numpy_scalar = isinstance(given, Array) and not given.shape
            return numpy_scalar or scalar_kind(given) in _NUMBERS[: _NUMBERS.index(kind) + 1]
        return kind is scalar_kind(given) if kind else not isinstance(declared, Const | Items | Many | Record | Table)

    def _some_member_fits(self, declared: Value, given: Value) -> bool:
        before, solutions = self.solution, []
        for pair in itertools.product(members(declared) or [NEVER], members(given)):
            self.solution = dict(before)
            if self.may_fit(*pair):
                solutions.append(self.solution)
        first = solutions[0] if solutions else before
        self.solution = {name: size for name, size in first.items() if all(s.get(name) == size for s in solutions)}
        return bool(solutions)

    def _size(self, declared: Size, given: Size) -> bool:
        unbound = (sizes.names(declared) & self.generic) - self.solution.keys()
        if unbound:
            if declared == sizes.symbol(min(unbound)) and given is not UNKNOWN:
                self.solution[min(unbound)] = given
            return True
        wanted = sizes.substitute(declared, self.solution)
        self.clash = (wanted, given) if sizes.clash(wanted, given) else ()
        return not self.clash
