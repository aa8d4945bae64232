"""Other ways to write a call, made from the names and defaults that some functions declare."""

import inspect
from inspect import Parameter


def parameters_of(function):
    """The named parameters, or none for a builtin that has no signature."""
    try:
        declared = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each for each in declared if each.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)]


def respelled(functions, args, kwargs):
    """Arguments and keywords. They ignore `/` and `*`, since a C function's signature need not be the truth."""
    for parameters in map(parameters_of, functions):
        names = [parameter.name for parameter in parameters]
        for count in range("self" in names, len(args) if len(args) <= len(names) else 0):
            yield args[:count], dict(zip(names[count:], args[count:])) | kwargs
        longer, rest = args, dict(kwargs)
        for parameter in parameters[len(args) :]:
            if parameter.name not in kwargs and is_real(parameter.default):
                yield args, kwargs | {parameter.name: parameter.default}
            if is_real(value := rest.pop(parameter.name, parameter.default)) and longer is not None:
                longer = (*longer, value)
                yield longer, dict(rest)
            else:
                longer = None


def is_real(default):
    """A rule's defaults are abstract values, and NumPy marks some absent operands with an object of its own."""
    return default is not Parameter.empty and not type(default).__module__.startswith(("anfer", "numpy._globals"))
