"""Operations that intervals and units treat alike, by name."""

# Each element of the result is an element of the first operand, perhaps in another dtype.
REARRANGING = frozenset(
    """
    getitem copy reshape ravel flatten squeeze expand_dims transpose swapaxes moveaxis rollaxis matrix_transpose flip
    flipud fliplr rot90 roll diagonal take take_along_axis delete repeat tile broadcast_to sort partition unique_values
    concatenate stack vstack hstack dstack column_stack block split array_split hsplit vsplit dsplit unstack item tolist
    array asarray asanyarray ascontiguousarray asfortranarray astype positive conjugate real stop_gradient float float16
    float32 float64 int int8 int16 int32 int64 uint8 uint16 uint32 uint64
    """.split()  # noqa: SIM905
)
# The position and the name of the operand whose elements fill the result, or are written.
FILLING = {
    "setitem": (2, "value"),
    "fill": (1, "value"),
    "full": (1, "fill_value"),
    "full_like": (1, "fill_value"),
    "copyto": (1, "src"),
    "fill_diagonal": (1, "val"),
    "put": (2, "v"),
    "putmask": (2, "values"),
}
ZERO_PADDED = frozenset({"diag", "diagflat", "tril", "triu"})
PRODUCTS = frozenset({"matmul", "dot", "inner", "vdot", "vecdot", "matvec", "vecmat"})
COMPARISONS = frozenset({"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"})
CLIP_BOUNDS = ((1, "a_min", "min"), (2, "a_max", "max"))

# What `math` calls some of NumPy's functions.
ALIASES = {"fabs": "absolute", "pow": "power", "float_power": "power", "atan2": "arctan2"} | {
    f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
}
