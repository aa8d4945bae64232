"""What an op declares about itself, so that no pass, domain or transform has to list ops by name.

A fact that needs data or a condition is a field of `Primitive`. tests/ops/numpy/test_traits.py tests them.
"""

import enum


class Trait(enum.Enum):
    __hash__ = object.__hash__  # an enum's own hashes its name, in Python

    # What it computes.
    ELEMENTWISE = "an array that it gives depends, at each place, on the elements there after broadcasting"
    REDUCTION = "it combines the elements of its first operand along some axes"
    CONTRACTION = "it sums products of its operands, and may round otherwise if two of them share memory"
    INNER_PRODUCT = "a contraction of two operands, along the last axis of the first or else all of it"
    COMPARISON = "it is one of the six tests of order and equality"
    COMMUTATIVE = "two numbers, or arrays of them, may change places"
    COMMUTATIVE_ON_REALS = "likewise, unless an array is complex"
    REARRANGES = "each element of the result is one of the first operand, perhaps in another dtype"
    PADS_WITH_ZEROS = "each element of the result is one of the first operand, or zero"
    MEASURES = "it tells the shape, rank, size or dtype of its operand"
    IDENTITY = "it gives its first operand, perhaps after a check"

    # Memory.
    VIEW = "given an array that has axes, it always gives views of some of its elements, as they are"
    READ_ONLY = "a view that it gives may refuse writes, or hold an element twice"
    DENSE = "a new array that it gives has no gaps between its elements"
    EXACT = "no bit of its result depends on how an operand is laid out"
    IN_PLACE = "it applies the op that it is `like`, and may write the result into its first operand"
    TESTS_SHARING = "it tells whether two operands are one object, or share memory"

    # Containers.
    MOVES = "it puts objects into a container or a variable, or takes them out, as they are"
    CONTAINER = "it moves items likewise, provided that the analysis could follow it"
    LOADS = "it gives an object that its first operand holds, and makes nothing"
    SUBSCRIPT = "its second operand is an index into its first"
    REMOVES = "it takes items out of its first operand, and puts nothing in"
    COPIES = "it makes a new container with the items of its operand"
    DISPLAY = "it makes a tuple or a list of its operands"
    LAZY = "it takes the items of what it `iterates` only when its own are asked for"
    KEEPS_FACTORY = "it makes a container that calls its first operand for each missing item"
    SORTS = "it orders items by a function `key`, which it calls itself"

    # Files.
    READS_FILE = "it makes an array from a file"
    WRITES_FILE = "it writes its operands to a file"

    # How it takes its operands.
    OPERATOR = "its meaning depends on the classes of its operands, so it tells a list from a tuple"
    ARRAY_LIKES = "it takes a number or a sequence as the array that it converts to"
    DIALECT = "a library declared it for its own arrays, so it runs no unknown code of theirs"
    METHOD = "as a member of a described class, it takes the object first"
    JOINS = "its first operand holds arrays, and may as well be a list as a tuple"
    TUPLE_OR_ITEMS = "after its first operand it takes one tuple, or the items one by one, as `x.reshape` does"
