"""Kinds of code at the edge of what anfer follows. Each is a list of small grammars, of which a program takes one."""

from tests.generated.kinds import aliases, callbacks, changes, classes, generators, operands, paths, traps

KINDS = {
    "aliases": aliases.THROUGH_CONTAINERS,
    "same-array": aliases.SAME_ARRAY,
    "callbacks": callbacks.CALLBACKS,
    "traps": traps.TRAPS,
    "subclasses": operands.SUBCLASSES,
    "huge-ints": operands.HUGE_INTS,
    "changes": changes.CHANGES,
    "classes": classes.CLASSES,
    "generators": generators.GENERATORS,
    "untaken": paths.UNTAKEN,
    "guards": paths.GUARDS,
}
