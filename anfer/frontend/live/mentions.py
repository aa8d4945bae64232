"""What a function may touch, judged by the names in its bytecode. This needs no source, and works for any syntax."""

import dis
import itertools
import types
import weakref

from attrs import Factory, astuple, define

from anfer.frontend.lowering.scopes import EVALUATORS

# Each of these sets of names spells a way to find a module's globals, or its classes, at run time.
_LOOKUPS = ({"sys", "modules"}, {"__globals__"}, {"f_globals"}, {"__subclasses__"}, {"patch", "__name__"})


@define
class Mentions:
    """Of a function's code, and of the code that is nested in it."""

    names: set[str] = Factory(set)  # of all kinds
    globals: set[str] = Factory(set)  # that it reads
    imports: set[str] = Factory(set)
    variables: set[str] = Factory(set)  # the globals and nonlocals that it rebinds
    attributes: set[str] = Factory(set)  # that it assigns, other than by `self.name = ...`

    @property
    def reflects(self) -> bool:
        """Whether it may read or rebind any global, without naming it."""
        return any(names <= self.names for names in _LOOKUPS) or not self.globals.isdisjoint(EVALUATORS)


_KNOWN: weakref.WeakKeyDictionary[types.CodeType, Mentions] = weakref.WeakKeyDictionary()


def mentions_of(code: types.CodeType) -> Mentions:
    return _KNOWN.get(code) or _KNOWN.setdefault(code, _scan(code))


def _scan(code: types.CodeType) -> Mentions:
    found, resizes = Mentions(set(code.co_names)), set()
    for before, each in itertools.pairwise(dis.get_instructions(code)):
        match each.opname.split("_"), each.argval:
            case ["LOAD", "GLOBAL" | "NAME"], name:
                found.globals.add(name)
            case ["IMPORT", "NAME"], name:
                found.imports.add(name)
            case ["STORE" | "DELETE", "GLOBAL"], name:
                found.variables.add(name)
            case ["STORE" | "DELETE", "DEREF"], name if name in code.co_freevars:
                found.variables.add(name)
            case ["STORE" | "DELETE", "ATTR"], name if not _loads_self(before):
                found.attributes.add(name)
            case ["LOAD", "ATTR" | "METHOD"], "resize":
                resizes.add(each.positions and each.positions.lineno)
            # `ndarray.resize` works in place and gives None, unlike the `resize` of an image, whose result is used.
            case ["POP", "TOP"], _ if each.positions and each.positions.lineno in resizes:
                found.attributes.add("shape")
    for inner in code.co_consts:
        if type(inner) is tuple and any(type(each) is str and each == "allow_pickle" for each in inner):
            found.names.add("allow_pickle")  # the keywords of a call are not among the code's names
        elif type(inner) is types.CodeType:
            for ours, theirs in zip(astuple(found, recurse=False), astuple(mentions_of(inner), recurse=False)):
                ours |= theirs
    return found


def _loads_self(instruction: dis.Instruction) -> bool:
    """From Python 3.13 on, one instruction may load two variables."""
    return instruction.opname.startswith("LOAD_FAST") and instruction.argrepr.rpartition(" ")[2] == "self"
