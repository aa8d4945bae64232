"""The primitives of the language that the transform must know, by key. All others it knows only by their declarations."""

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
ADD = "operator.add"

# `a += b` and its like, each with the operator that it applies.
IN_PLACE = {
    f"operator.i{name}": f"operator.{name}"
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")
}

# These hand objects on as they are: into containers, out of them, or from one to another.
READS_ITEM = frozenset({"tuple_getitem", "list_getitem", "dict_getitem"})
LISTS_ITEMS = frozenset({"make_tuple", "make_list", "passing_list"})
ITERATES_LATER = frozenset({"builtins.zip", "builtins.enumerate", "builtins.reversed", "builtins.iter", "iter"})
ITERATES = ITERATES_LATER | {"builtins.list", "builtins.tuple", "builtins.sorted", "list.extend", "unpack"}
PICKS = {"builtins.max": "operator.gt", "builtins.min": "operator.lt"}
MOVES = frozenset(
    {
        *READS_ITEM,
        *LISTS_ITEMS,
        *ITERATES,
        *PICKS,
        *("tuple_setitem", "list_setitem", "dict_setitem", "sequence_slice", "make_slice", "switch"),
        *("make_dict", "make_set", "make_record", "new_object", "list_spread", "dict_spread"),
        *("closure", "captured", "partial", "partial_callee", "partial_argument", "receiver", "J", "primal"),
        *("make_cell", "cell_get", "cell_set", "load_global", "store_global"),
        *("builtins.next", "builtins.dict", "builtins.super", "collections.deque", "dataclasses.replace"),
        *(LEAVES, REBUILT, "anfer.new_book"),
    }
)
MOVING_FAMILIES = ("list.", "tuple.", "dict.", "deque.", "defaultdict.", "field.", "set_field.", "itertools.")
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
REARRANGING_VIEWS = frozenset({"ndarray.T", "ndarray.mT"})
# Their rules take a list or a tuple as it is. Other rules get it as an array.
TAKE_SEQUENCES = frozenset(
    {
        *("array", "asarray", "asanyarray", "concatenate", "stack", "hstack", "vstack", "dstack", "column_stack"),
        *("block", "select", "choose", "multi_dot", "cut_like", "joined_like", "fresh"),
    }
)
