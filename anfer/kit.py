"""What the author of a primitive's rule needs. docs/extending.md is the guide."""

from anfer.analysis.lattice.dialects import DTYPES, DType
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size, maximum, minimum, product
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    COMPLEX,
    FLOAT,
    INT,
    NONE,
    STR,
    Array,
    Const,
    Items,
    Many,
    Record,
    Tensor,
    Value,
    integer,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.errors import AnferError, refusal
from anfer.ir.primitive import Effects
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import broadcast, same_size
from anfer.ops.array.tracing import number_class
from anfer.ops.dialects import Dialect
from anfer.ops.numpy.common.operands import as_array, as_axis, as_dtype, as_shape, as_size, constant, promoted
from anfer.ops.numpy.common.operands import result as array
from anfer.ops.own import primitive

__all__ = [
    "ANY",
    "BOOL",
    "COMPLEX",
    "DTYPES",
    "FLOAT",
    "INT",
    "NONE",
    "STR",
    "UNKNOWN",
    "AnferError",
    "Array",
    "Const",
    "DType",
    "Dialect",
    "Effects",
    "Fault",
    "Items",
    "Many",
    "Record",
    "Size",
    "Tensor",
    "Trait",
    "Unknown",
    "Value",
    "array",
    "as_array",
    "as_axis",
    "as_dtype",
    "as_shape",
    "as_size",
    "broadcast",
    "constant",
    "describe",
    "integer",
    "join_all",
    "maximum",
    "minimum",
    "number_class",
    "primitive",
    "product",
    "promoted",
    "refusal",
    "same_size",
    "tuple_of",
]
