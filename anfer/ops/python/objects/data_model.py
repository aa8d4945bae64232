"""The special names that a class may define. One that defines any other is unknown code as a whole.

A name is listed if each operation that looks it up either follows the method or gives up on the object.
"""

import enum
import sys
from collections.abc import Iterable
from types import FunctionType


def special_names(words: str, *prefixes: str) -> frozenset[str]:
    return frozenset(f"__{prefix}{word}__" for word in words.split() for prefix in ("", *prefixes))


# What Python and its standard library note about a class.
NOTES = special_names("""
    module qualname doc dict weakref slots slotnames annotations annotate_func annotations_cache firstlineno
    static_attributes type_params orig_bases parameters match_args final dataclass_fields dataclass_params
""")
# What only Python 2 or other libraries look up.
_FOREIGN = special_names("""
    div rdiv idiv cmp nonzero unicode long getslice setslice delslice metaclass
    author version all test html rich rich_repr rich_console torch_function jax_array dlpack dlpack_device
""")
# What never takes part in deciding a test or a type.
INERT = NOTES | _FOREIGN | special_names("repr str format")
_ARITHMETIC = special_names("add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or", "r", "i")
# Rules take a named tuple for a sequence of its fields, so it may not change how a sequence behaves.
_OF_TUPLES = INERT | _ARITHMETIC | special_names("neg pos abs invert round call class_getitem getnewargs replace")
_OF_INSTANCES = _OF_TUPLES | special_names("""
    init post_init dir sizeof
    eq ne lt le gt ge hash bool
    int float complex index trunc floor ceil bytes fspath
    len length_hint getitem setitem delitem missing contains iter next reversed
    enter exit await aiter anext aenter aexit
    get set delete set_name
    copy deepcopy reduce reduce_ex getstate setstate getnewargs_ex
    array array_ufunc array_function array_priority array_wrap array_interface
""")
_DECISIVE = special_names("bool len eq ne lt le gt ge index int float getattribute instancecheck subclasscheck")
# A class that lacks one of these makes an operation fail, or gives it a default. So a library's class may have any.
PROTOCOLS = special_names("""
    eq ne bool len getitem setitem delitem contains iter next reversed call enter exit
    int float complex index abs round fspath
""")
# A member with one of these takes over the field of its name.
DATA_DESCRIPTOR = ("__set__", "__delete__")
# A class that holds an instance of a user's class with one of these is unknown code too.
DESCRIPTOR = ("__get__", "__set_name__", *DATA_DESCRIPTOR)


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def first_unmodelled(names: Iterable[str], is_tuple: bool = False) -> str | None:
    """`attrs` keeps its notes under names of its own, which only the code that it generates reads."""
    modelled = _OF_TUPLES if is_tuple else _OF_INSTANCES
    return next((n for n in names if is_special(n) and n not in modelled and not n.startswith("__attrs_")), None)


def mangled(name: str, class_name: str | None) -> str:
    """What a name means in the body of a class: `__x` is private to it."""
    prefix = class_name and class_name.lstrip("_")
    return f"_{prefix}{name}" if prefix and name.startswith("__") and not name.endswith("__") else name


def decides_for_itself(real: object) -> bool:
    """Whether a test of this class or member of an enumeration may run Python code outside the standard library.

    It is then no constant, since operations on constants are carried out during the analysis.
    """
    if type(real) is type or not isinstance(real, type | enum.Enum):
        return False
    return any(
        name in _DECISIVE and type(member) is FunctionType and member.__module__ not in sys.stdlib_module_names
        for owner in type(real).__mro__
        for name, member in vars(owner).items()
    )
