"""The user's code that Python and libraries call without being given it."""

import _signal  # type: ignore[import-not-found]  # `signal` makes an enum of each answer, which is slow
import codecs
import encodings
import functools
import gc
import io
import itertools
import sys
import threading
import types
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np

from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import STR, Opaque, Scalar, Value, members
from anfer.ir.graph import Graph, functions


def interruptions() -> list[Any]:
    """What may run at any moment: signal handlers and other threads."""
    handlers = filter(callable, map(_signal.getsignal, range(1, _signal.NSIG)))
    threads = threading.enumerate() if threading.active_count() > 1 else ()
    own = (_signal.default_int_handler, threading.current_thread())
    return [each for each in (*handlers, *threads) if each not in own]


def hooks() -> list[Any]:
    """What any library may call."""
    logging = sys.modules.get("logging")
    of_logging = [logging.getLogRecordFactory(), *logging._handlerList] if logging else []
    return [sys.stdout, sys.stderr, sys.stdin, warnings.showwarning, np.geterrcall(), *_text_hooks(), *of_logging]


def has_text_hooks() -> bool:
    """Whether even the ops that anfer models may run unknown code, when they show an array or encode a string."""
    return bool(_text_hooks())


def handles_text(entry: Graph) -> bool:
    return any(map(_is_text, {node.type for function in functions(entry) for node in function.walk()}))


@remembered
def _is_text(value: Value | None) -> bool:
    kinds = STR, Scalar(bytes), Opaque(io.TextIOWrapper)
    return value is not None and any(each in kinds for each in members(value))


def _text_hooks() -> list[Any]:
    options, (handlers, searches) = np.get_printoptions(), _codec_registries()
    found = [options.get("override_repr"), *(options["formatter"] or {}).values(), *handlers, *searches]
    return [each for each in found if type(each) not in _STANDARD and each is not encodings.search_function]


_STANDARD = (types.NoneType, types.BuiltinFunctionType)


@functools.cache
def _codec_registries() -> tuple[Collection[Any], Collection[Any]]:
    """The error handlers and the search functions. Python has no call that lists them, but the collector finds them."""
    handlers: Collection[Any] = ()
    searches: Collection[Any] = ()
    for each in itertools.chain.from_iterable(map(gc.get_objects, (2, 1, 0))):  # they are among the oldest objects
        if type(each) is dict and each.get("strict") is codecs.strict_errors:
            handlers = each.values()
        elif type(each) is list and each and each[0] is encodings.search_function:
            searches = each
        if handlers and searches:
            break
    return handlers, searches
