"""What an op declares about itself, so that no pass, domain or transform has to list ops by name."""

import enum


class Trait(enum.Enum):
    ELEMENTWISE = "each element of the result depends on the elements at the same place, after broadcasting"
    REDUCTION = "it combines the elements of its first operand along some axes"
    VIEW = "given an array, it always gives a view of some of its elements, as they are"
    TUPLE_OR_ITEMS = "after its first operand it takes one tuple, or the items one by one, as `x.reshape` does"
