"""Einstein summation."""

import re
import string
from collections.abc import Sequence
from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FALSE, NONE, Array, Const, Items, Value, scalar_kind
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Effects
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, broadcast, same_size
from anfer.ops.declare import differentiates, function
from anfer.ops.failures import unless_named
from anfer.ops.numpy.common.operands import as_array, as_dtype, constant, promoted
from anfer.ops.numpy.common.outputs import stored, writes_out
from anfer.ops.numpy.gradients.pullbacks import arranged_like, array_term, identity_like, is_size
from anfer.ops.originals import np

LETTERS = string.ascii_uppercase + string.ascii_lowercase  # in the order of the integer labels
SAFE = Const("safe")


def parse(subscripts: str, count: int) -> tuple[list[str], str]:
    """The operands' terms and the result's, with `*` for an ellipsis."""
    inputs, arrow, output = subscripts.partition("->")
    terms = [*inputs.split(","), output]
    if not all(re.fullmatch(r"[a-zA-Z ]*(\.\.\.)?[a-zA-Z ]*", term) for term in terms):
        raise Fault(
            ValueError, "value", f"{subscripts!r} is not valid for einsum: a term has letters and one '...' at most"
        )
    *terms, output = (term.replace(" ", "").replace("...", "*") for term in terms)
    if len(terms) != count:
        raise Fault(
            ValueError, "arity", f"{subscripts!r} has terms for {len(terms)} operands, but einsum is given {count}"
        )
    used = "".join(terms)
    if not arrow:
        return terms, "*" + "".join(letter for letter in LETTERS if used.count(letter) == 1)
    for letter in output.replace("*", ""):
        if letter not in used or output.count(letter) > 1:
            problem = "twice" if letter in used else "but no operand has it"
            raise Fault(ValueError, "value", f"the result of {subscripts!r} has the index {letter} {problem}")
    return terms, output


def _from_labels(lists: Sequence[Sequence[Any]], count: int) -> str:
    """The subscripts for the form `einsum(a, [0, 1], b, [1, 2], [0, 2])`."""
    if not all(
        label is ... or (type(label) is int and 0 <= label < len(LETTERS)) for labels in lists for label in labels
    ):
        raise Unknown("the labels of einsum are not small integers")
    terms = ["".join("..." if label is ... else LETTERS[label] for label in labels) for labels in lists]
    return "->".join([",".join(terms[:count]), *terms[count:]])


def _label_positions(count: int) -> list[int]:
    return [*range(1, count, 2), *[count - 1] * (count % 2)]


def _labels(value: Value) -> list[Any]:
    if not isinstance(value, Items):
        raise Unknown("the subscripts of einsum are not known")
    return [constant(item, "a label of einsum") for item in value.items]


def _operand_sizes(term: str, shape: Shape, subscripts: str) -> tuple[dict[str, Size], Shape]:
    """The size of each index in one operand, and the shape that its ellipsis covers."""
    head, star, tail = term.partition("*")
    if shape is None:
        return dict.fromkeys(head + tail, UNKNOWN), None if star else ()
    shown = f"the term {term.replace('*', '...')!r} of {subscripts!r}"
    spare = len(shape) - len(head + tail)
    if spare < 0 or (spare and not star):
        raise Fault(
            ValueError, "shape", f"{shown} names {len(head + tail)} axes, but its operand has shape {show_shape(shape)}"
        )
    found: dict[str, Size] = {}
    for letter, size in zip(head + tail, shape[: len(head)] + shape[len(head) + spare :]):
        if found.get(letter, size) != size:
            if found[letter] == 0:
                raise Unknown("einsum takes the diagonal of an empty array")
            size = same_size(found[letter], size, f"{shown} takes a diagonal, but {found[letter]} is not {size}")
        found[letter] = size
    return found, shape[len(head) : len(head) + spare]


def _result_shape(subscripts: str, arrays: Sequence[Array], optimized: bool) -> Shape:
    terms, output = parse(subscripts, len(arrays))
    indices: dict[str, Any] = {}
    covered = []
    for term, array in zip(terms, arrays):
        found, stack = _operand_sizes(term, array.shape, subscripts)
        covered.append(stack)
        for letter, size in found.items():
            known = indices.get(letter, 1)
            if sizes.clash(known, size) and not (sizes.may_be(known, 1) or sizes.may_be(size, 1)):
                problem = f"the index {letter} of {subscripts!r} has size {known} in one operand and {size} in another"
                raise Fault(ValueError, "shape", problem, (known, size))
            (indices[letter],) = broadcast((known,), (size,)) or ()
    stack = broadcast(*covered)
    head, star, tail = output.partition("*")
    if stack and not star and not optimized:
        raise Fault(ValueError, "shape", f"the result of {subscripts!r} needs '...' for the axes {show_shape(stack)}")
    middle = stack if star else ()
    return None if middle is None else (*map(indices.__getitem__, head), *middle, *map(indices.__getitem__, tail))


def _effects(arguments: ArgumentTypes) -> Effects:
    effects, count = writes_out(arguments), arguments.count
    if effects.writes or count > 3 or (count == 3 and scalar_kind(arguments.values[0]) is str):
        return effects
    return Effects(aliases=tuple(range(min(count, 2))))  # a transpose or a diagonal of one operand is a view


def _raises(operands: Sequence[Value]) -> bool:
    """Options are not told from operands here, so only a call with just as many operands as terms is safe."""
    first = operands[0]
    plain = isinstance(first, Const) and isinstance(first.value, str) and first.value.count(",") + 2 == len(operands)
    return not plain or unless_named(operands)


@function(np.einsum, effects=_effects, raises=_raises, traits={Trait.CONTRACTION, Trait.READ_ONLY})
def einsum(
    *operands: Value,
    out: Value = NONE,
    dtype: Value = NONE,
    order: Value = NONE,
    casting: Value = SAFE,
    optimize: Value = FALSE,
) -> Value:
    if len(operands) < 2:
        raise Fault(ValueError, "arity", "einsum needs subscripts and at least one operand")
    if scalar_kind(operands[0]) is str:
        arrays = [as_array(operand) for operand in operands[1:]]
        subscripts = operands[0].value if isinstance(operands[0], Const) else None
    else:
        arrays = [as_array(operand) for operand in operands[:-1:2]]
        subscripts = _from_labels([_labels(operands[i]) for i in _label_positions(len(operands))], len(arrays))
    optimized = optimize is not FALSE
    shape = None if subscripts is None else _result_shape(subscripts, arrays, optimized)
    computed = promoted(*arrays)
    if dtype is not NONE:  # a view ignores it, and so do some steps of an optimized product
        wanted = as_dtype(dtype)
        agrees = wanted is not None and computed is not None and wanted == computed
        computed = wanted if agrees or (len(arrays) > 1 and not optimized) else None
    scalar = False if shape else None if optimized or shape is None else True
    if out is not NONE:
        return stored(Array(None, shape), out, stretches=True)
    return Array(computed, shape, scalar)


def _spelled_out(subscripts: str, arrays: Sequence[Any]) -> tuple[list[str], str, list[str]]:
    """Terms with letters in place of each ellipsis, and the letters that are still free."""
    terms, output = parse(subscripts, len(arrays))
    free = [letter for letter in LETTERS if letter not in subscripts]
    spans = [x.ndim - len(term) + 1 if "*" in term else 0 for term, x in zip(terms, arrays)]
    stack = "".join(free.pop() for _ in range(max(spans)))
    terms = [term.replace("*", stack[len(stack) - span :]) for term, span in zip(terms, spans)]
    return terms, output.replace("*", stack), free


@differentiates(einsum, "*", broadcasts=True)
def _einsum_vjp(position: int, g: Any, out: Any, /, *operands: Any, optimize: Any = False, **options: Any) -> Any:
    if isinstance(operands[0], str):
        subscripts, given, index = operands[0], operands[1:], position - 1
    else:
        given, index = operands[:-1:2], position // 2
        subscripts = _from_labels([operands[i] for i in _label_positions(len(operands))], len(given))
    arrays = [array_term(operand) for operand in given]
    terms, output, free = _spelled_out(subscripts, arrays)
    own, term = arrays.pop(index), terms.pop(index)
    target = ""
    for letter, size in zip(term, own.shape):
        if letter in target:  # a diagonal
            target += free.pop()
            terms.append(letter + target[-1])
            arrays.append(identity_like(own, size))
        else:
            target += letter
    present = output + "".join(terms)
    formula = f"{','.join([output, *terms])}->{''.join(letter for letter in target if letter in present)}"
    cotangent = (
        np.einsum(formula, g, *arrays, optimize=True)
        if optimize and len(arrays) > 1
        else np.einsum(formula, g, *arrays)
    )
    if not set(target) <= set(present):
        cotangent = cotangent[tuple(slice(None) if letter in present else None for letter in target)]
    # A summed index that the other operands lack, or stretch from size 1, has one cotangent all along.
    full = {
        letter for t, x in zip(terms, arrays) for letter, size in zip(t, x.shape) if isinstance(size, int) and size != 1
    }
    if any(
        letter not in output and letter not in full and not is_size(size, 1) for letter, size in zip(target, own.shape)
    ):
        cotangent = cotangent + np.zeros_like(own)
    return arranged_like(cotangent, given[index])
