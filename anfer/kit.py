"""What the author of a primitive's rule needs. docs/extending.md is the guide."""

from anfer.analysis.context import RuleContext, Step
from anfer.analysis.lattice.dialects import DTYPES, DType
from anfer.analysis.lattice.notation import describe, show_shape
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
    Instance,
    Items,
    Many,
    Opaque,
    Record,
    Table,
    Tensor,
    Value,
    integer,
    members,
    scalar_kind,
    size_of,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.sizes import new_size
from anfer.frontend.data.readers import array_in_file, is_compressed, reader
from anfer.frontend.described.objects import new_object, set_fields, users_span
from anfer.frontend.static.command_lines import Option, command_line
from anfer.ir.errors import AnferError, refusal
from anfer.ir.primitive import Effects, Gradient
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, broadcast, check_fits, same_size, with_size
from anfer.ops.array.tracing import number_class
from anfer.ops.dialects import Dialect
from anfer.ops.libraries import (
    Library,
    extends,
    extensible,
    fail,
    intrinsic,
    is_constant,
    lend,
    need_equal,
    read,
    several,
    some_array,
    steady,
    unknown,
)
from anfer.ops.library_results import Bunch
from anfer.ops.library_values import has_rank, is_checking, is_known, maybe, outline, parameters_of, some_number
from anfer.ops.numpy.basic.subscripts import select
from anfer.ops.numpy.common.conventions import check_option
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
from anfer.ops.numpy.common.outputs import flag
from anfer.ops.numpy.gradients.gradient_ops import over, times
from anfer.ops.numpy.gradients.pullbacks import array_term, differentiates_arrays
from anfer.ops.own import primitive
from anfer.ops.twins import numpy_type, numpy_vjp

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
    "Bunch",
    "Const",
    "DType",
    "Dialect",
    "Effects",
    "Fault",
    "Gradient",
    "Instance",
    "Items",
    "Library",
    "Many",
    "Opaque",
    "Option",
    "Record",
    "RuleContext",
    "Shape",
    "Size",
    "Step",
    "Table",
    "Tensor",
    "Trait",
    "Unknown",
    "Value",
    "any_array",
    "array",
    "array_in_file",
    "array_term",
    "as_array",
    "as_axis",
    "as_dtype",
    "as_shape",
    "as_size",
    "broadcast",
    "check_fits",
    "check_option",
    "command_line",
    "constant",
    "describe",
    "differentiates_arrays",
    "equal",
    "extends",
    "extensible",
    "fail",
    "flag",
    "has_rank",
    "integer",
    "intrinsic",
    "is_checking",
    "is_compressed",
    "is_constant",
    "is_known",
    "join_all",
    "lend",
    "less",
    "maximum",
    "maybe",
    "members",
    "minimum",
    "need_equal",
    "need_rank",
    "new_object",
    "new_size",
    "number_class",
    "numpy_type",
    "numpy_vjp",
    "outline",
    "over",
    "parameters_of",
    "primitive",
    "product",
    "promoted",
    "read",
    "reader",
    "refusal",
    "same_size",
    "scalar_kind",
    "select",
    "set_fields",
    "several",
    "show_shape",
    "size_of",
    "some_array",
    "some_number",
    "steady",
    "times",
    "tuple_of",
    "unknown",
    "users_span",
    "with_size",
]
