"""What the author of a primitive's rule needs. docs/extending.md is the guide."""

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.dialects import DTYPES, DType
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size, equal, less, maximum, minimum, product
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    COMPLEX,
    FALSE,
    FLOAT,
    INT,
    NONE,
    STR,
    TRUE,
    Array,
    Const,
    Items,
    Many,
    Record,
    Tensor,
    Value,
    integer,
    members,
    size_of,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.errors import AnferError, refusal
from anfer.ir.primitive import Effects, Gradient
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, broadcast, same_size
from anfer.ops.array.tracing import number_class
from anfer.ops.dialects import Dialect
from anfer.ops.libraries import (
    Library,
    extensible,
    fail,
    intrinsic,
    is_constant,
    need_equal,
    some_array,
    steady,
    unknown,
)
from anfer.ops.numpy.common.operands import (
    any_array,
    as_array,
    as_axis,
    as_dtype,
    as_shape,
    as_size,
    constant,
    need_rank,
    promoted,
)
from anfer.ops.numpy.common.operands import result as array
from anfer.ops.own import primitive

__all__ = [
    "ANY",
    "BOOL",
    "COMPLEX",
    "DTYPES",
    "FALSE",
    "FLOAT",
    "INT",
    "NONE",
    "STR",
    "TRUE",
    "UNKNOWN",
    "AnferError",
    "Array",
    "Const",
    "DType",
    "Dialect",
    "Effects",
    "Fault",
    "Gradient",
    "Items",
    "Library",
    "Many",
    "Record",
    "RuleContext",
    "Shape",
    "Size",
    "Tensor",
    "Trait",
    "Unknown",
    "Value",
    "any_array",
    "array",
    "as_array",
    "as_axis",
    "as_dtype",
    "as_shape",
    "as_size",
    "broadcast",
    "constant",
    "describe",
    "equal",
    "extensible",
    "fail",
    "integer",
    "intrinsic",
    "is_constant",
    "join_all",
    "less",
    "maximum",
    "members",
    "minimum",
    "need_equal",
    "need_rank",
    "number_class",
    "primitive",
    "product",
    "promoted",
    "refusal",
    "same_size",
    "size_of",
    "some_array",
    "steady",
    "tuple_of",
    "unknown",
]
