"""The primitives that the transform must know, by key. All others it knows only by their declarations."""

import numpy as np

from anfer.ir.primitive import Primitive

ITEM = "ndarray.__getitem__"
STORE = "ndarray.__setitem__"
ACCUMULATE = "anfer.accumulate_at"
TAKE_OUT = "anfer.take_out"
SHADOW = "anfer.shadow"
FRESH = "anfer.fresh"
LEAVES = "anfer.leaves"
REBUILT = "anfer.rebuilt"
ROWS = "anfer.rows"
CUSTOM = "anfer.with_gradient"
CALL_SHARED = "anfer.call_shared"
OVERLAPPING = "anfer.overlapping"
ADD = "operator.add"

# `a += b` and its like, each with the operator that it applies.
IN_PLACE = {
    f"operator.i{name}": f"operator.{name}"
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")
}

# These hand objects on as they are: into containers, out of them, or from one to another.
READS_ITEM = frozenset({"tuple_getitem", "list_getitem", "dict_getitem"})
LISTS_ITEMS = frozenset({"make_tuple", "make_list", "passing_list"})
ITERATES_LATER = frozenset(
    {
        *("iter", "builtins.zip", "builtins.enumerate", "builtins.reversed", "builtins.filter"),
        *(f"itertools.{name}" for name in ("chain", "cycle", "islice", "pairwise", "batched", "zip_longest")),
    }
)
ITERATES = ITERATES_LATER | {
    *("unpack", "list_spread", "builtins.list", "builtins.tuple", "builtins.sorted", "builtins.next", "builtins.dict"),
    *("list.extend", "dict.update", "dict.fromkeys", "collections.deque", "deque.extend", "deque.extendleft"),
    *("collections.OrderedDict", "OrderedDict.update", "defaultdict.update", "heapq.nsmallest", "heapq.nlargest"),
    *(f"itertools.{name}" for name in ("product", "combinations", "combinations_with_replacement", "permutations")),
}
PICKS = frozenset({"builtins.max", "builtins.min"})
MOVES = frozenset(
    {
        *READS_ITEM,
        *LISTS_ITEMS,
        *PICKS,
        *("tuple_setitem", "list_setitem", "dict_setitem", "sequence_slice", "make_slice", "switch"),
        *("make_dict", "make_record", "new_object", "dict_spread", "builtins.super"),
        *("closure", "captured", "partial", "partial_callee", "partial_argument", "receiver", "J", "primal"),
        *("make_cell", "cell_get", "cell_set", "load_global", "store_global"),
        *(LEAVES, REBUILT, "anfer.branches", "anfer.remade", "anfer.new_book"),
    }
)
MOVING_FAMILIES = (
    *("list.", "dict.", "deque.", "OrderedDict.", "defaultdict."),
    *("heapq.heap", "bisect.insort", "itertools.repeat"),
)
# These do so when no operand is an array or an unknown object.
MOVES_ITEMS = frozenset(
    {
        *(f"operator.{name}" for name in ("add", "iadd", "mul", "imul", "or", "ior")),
        *(f"operator.{name}" for name in ("getitem", "setitem", "delitem")),
    }
)

# Their results share memory with their operands, but cannot be written, and may hold an element twice.
READ_ONLY_VIEWS = frozenset(
    {"broadcast_to", "broadcast_arrays", "diag", "diagonal", "sliding_window_view", "meshgrid", "einsum"}
)
READS_ARRAY = frozenset(f"numpy.{name}" for name in ("load", "loadtxt", "genfromtxt", "fromfile"))
WRITES_FILE = frozenset(
    {
        *(f"numpy.{name}" for name in ("save", "savez", "savez_compressed", "savetxt")),
        *("ndarray.tofile", "TextIOWrapper.write", "TextIOWrapper.writelines"),
    }
)
CHANGES_OPERAND = ("operator.setitem", *IN_PLACE)
TESTS_IDENTITY = frozenset({"operator.is", "operator.is_not", "numpy.shares_memory", "numpy.may_share_memory"})
ERRSTATE = "numpy.errstate"
QUIET_MANAGERS = frozenset({"errstate", "printoptions", "catch_warnings", "nullcontext", "TextIOWrapper"})
REARRANGING_VIEWS = frozenset({"transpose", "matrix_transpose", "swapaxes", "moveaxis", "squeeze", "expand_dims"})
# Their rules do not compute with a constant operand, and treat all finite ones alike but 0 and 1.
PASS_CONSTANTS_ON = frozenset({"add", "subtract", "multiply", "divide", "maximum", "minimum"})
# Their rules take a list or a tuple as it is. Other rules get it as an array.
TAKE_SEQUENCES = frozenset(
    {
        *("array", "asarray", "asanyarray", "concatenate", "stack", "hstack", "vstack", "dstack", "column_stack"),
        *("block", "select", "choose", "multi_dot", "cut_like", "joined_like", "fresh", "r_", "c_"),
    }
)


def is_elementwise(primitive: Primitive) -> bool:
    if primitive.key.startswith(("operator.", "anfer.absorbing", "anfer.larger_share", "numpy.where")):
        return primitive.name != "matmul"
    return isinstance(primitive.run, np.ufunc) and primitive.run.signature is None
