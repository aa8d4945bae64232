"""What each NumPy op declares about itself, against NumPy, on the calls of the tables."""

import numpy as np
import pytest

from anfer.ir.traits import Trait
from tests.ops import oracle

TRIALS = 40
OPS, CASES = oracle.numpy_ops(), oracle.generators()
WRITE_SOME = {"out", "where"}


def having(trait):
    return pytest.mark.parametrize("key", [key for key, op in OPS.items() if trait in op.traits])


def calls(key, smooth=False):
    """Each call that works, with its result. None writes to a given output."""
    op, draw = OPS[key], oracle.draw_for(key, smooth)
    for _ in range(TRIALS):
        real = CASES[key](draw)
        if not isinstance(result := oracle.run(op, oracle.copied(real)), Exception) and not gives_output(op, real):
            yield real, result


def gives_output(op, real):
    extra = isinstance(op.run, np.ufunc) and len(real.args) > op.run.nin
    return extra or not WRITE_SOME.isdisjoint([*real.kwargs, *op.schema.positional[: len(real.args)]])


def has_axes(operand):
    return isinstance(operand, np.ndarray) and operand.ndim > 0


def mapped(real, change):
    return real.with_operands([change(each) if has_axes(each) else each for each in real.operands])


def same_bits(a, b):
    a, b = np.asarray(a), np.asarray(b)
    return (a.shape, a.dtype, a.tobytes()) == (b.shape, b.dtype, b.tobytes())


def with_gaps(array):
    return np.stack([array, array], axis=-1)[..., 0]


def elements(real):
    """All the numbers in a nest of arrays."""
    if isinstance(real, tuple | list):
        return [number for item in real for number in elements(item)]
    return np.ravel(real.base if isinstance(real, np.flatiter) else real).tolist()


@having(Trait.VIEW)
def test_a_view_shares_memory_in_any_layout(key):
    for real, _ in calls(key):
        if has_axes(real.operands[0]) and real.operands[0].size:
            for layout in (np.copy, np.asfortranarray, with_gaps):
                given = mapped(real, layout)
                owners = oracle.arrays_in(given.operands)
                views = oracle.arrays_in(oracle.run(OPS[key], given))
                assert views
                for view in views[:1] if OPS[key].schema.rest else views:
                    assert view.dtype == owners[0].dtype
                    assert not view.size or np.shares_memory(view, owners[0])
                    assert Trait.READ_ONLY in OPS[key].traits or view.flags.writeable


@having(Trait.ELEMENTWISE)
def test_elementwise_ops_commute_with_a_flip(key):
    for real, result in calls(key):
        if has_axes(result) and not any(isinstance(each, list | tuple | range) for each in real.operands):
            flipped = oracle.run(OPS[key], mapped(real, lambda array: np.flip(array, -1).copy()))
            np.testing.assert_allclose(flipped, np.flip(result, -1), rtol=1e-2)


@having(Trait.REDUCTION)
def test_a_reduction_removes_its_axis(key):
    op = OPS[key]
    rest = [0.5] * (len(op.schema.operands) - 1)
    axis = {} if key.endswith("matrix_norm") else {"axis": 1}
    results = [oracle.run(op, oracle.call(np.ones((2, 3, 4), kind), *rest, **axis)) for kind in (float, int, bool)]
    shapes = {result.shape for result in results if not isinstance(result, Exception)}
    assert shapes == {(2, 4) if axis else (2,)}


@having(Trait.REARRANGES)
def test_rearranging_makes_no_new_number(key):
    check_elements(key, [])


@having(Trait.PADS_WITH_ZEROS)
def test_padding_adds_only_zeros(key):
    check_elements(key, [0])


def check_elements(key, more):
    for real, result in calls(key):
        source, made = real.operands[:1], oracle.arrays_in(result)
        if made and {each.dtype for each in (*oracle.arrays_in(source), *made)} == {np.dtype(float)}:
            assert set(elements(made)) <= {*elements(source), *more}


@having(Trait.DENSE)
def test_a_dense_result_has_no_gaps(key):
    for real, _ in calls(key):
        for array in oracle.arrays_in(oracle.run(OPS[key], mapped(real, with_gaps))):
            assert not array.size or np.shares_memory(array.ravel("K"), array)


@having(Trait.EXACT)
def test_an_exact_op_ignores_layout(key):
    for real, result in calls(key):
        again = oracle.run(OPS[key], mapped(real, with_gaps))
        assert again == result if Trait.MEASURES in OPS[key].traits else same_bits(again, result)


@having(Trait.MEASURES)
def test_a_measure_ignores_the_elements(key):
    for real, result in calls(key):
        assert oracle.run(OPS[key], mapped(real, np.zeros_like)) == result


@pytest.mark.parametrize(
    "key", [k for k, op in OPS.items() if op.traits & {Trait.COMMUTATIVE, Trait.COMMUTATIVE_ON_REALS}]
)
def test_operands_change_places(key):
    for real, result in calls(key):
        if Trait.COMMUTATIVE in OPS[key].traits or not np.iscomplexobj(result):
            assert same_bits(oracle.run(OPS[key], oracle.call(*real.args[::-1], **real.kwargs)), result)


@having(Trait.INNER_PRODUCT)
def test_an_inner_product_sums_along_the_last_axis(key):
    results = [oracle.run(OPS[key], oracle.call(np.ones((2, 5)), np.ones(shape))) for shape in [(5,), (5, 3), (2, 5)]]
    (total,) = {number for result in results if not isinstance(result, Exception) for number in elements(result)}
    assert total == (10 if key == "numpy.vdot" else 5)


@pytest.mark.parametrize("key", [key for key, op in OPS.items() if op.fills is not None])
def test_filling_writes_the_elements_of_one_operand(key):
    op = OPS[key]
    for real, _ in calls(key, smooth=True):
        if len(real.args) > op.fills and "dtype" not in real.kwargs and not real.loose:
            after = oracle.copied(real)
            result = oracle.run(op, after)
            made, old = (after.args[0], elements(real.args[0])) if result is None else (result, [])
            if oracle.arrays_in(made)[0].dtype == float:
                assert set(elements(made)) <= {*old, *elements(real.args[op.fills])}


def test_a_synonym_has_the_traits_of_its_op():
    how_it_is_called = {Trait.OPERATOR, Trait.ARRAY_LIKES, Trait.TUPLE_OR_ITEMS, Trait.JOINS}
    for op in OPS.values():
        if op.synonym:
            assert set(op.traits) - how_it_is_called <= set(op.synonym.op.traits), op
