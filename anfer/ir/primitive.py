"""A primitive: everything that anfer knows about one operation."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from typing import TYPE_CHECKING, Any, Concatenate, TypeAlias, TypeVar

from attrs import Factory, define, frozen

from anfer.ir.schema import BoundArguments, Schema
from anfer.ir.spelling import Spelling
from anfer.ir.traits import Trait
from anfer.locks import TABLE_LOCK

if TYPE_CHECKING:
    from anfer.analysis.context import Keywords, RuleContext, Step
    from anfer.analysis.lattice.values import Value
    from anfer.ir.graph import Apply, Node

StatefulEval: TypeAlias = "Callable[Concatenate[RuleContext, ...], Value | Step[Value]]"  # the operands' values follow
Elaborate: TypeAlias = "Callable[[RuleContext, Sequence[Node], Keywords], Node | Step[Node]]"  # by applying other ops
S = TypeVar("S", bound=StatefulEval)
E = TypeVar("E", bound=Elaborate)
EVERY = tuple(range(1024))  # in `Effects`, all operands


@frozen
class Effects:
    """What an application does besides computing its result. Numbers are operand positions."""

    reads: bool = True  # the result depends on the present contents of mutable operands
    writes: tuple[int, ...] = ()
    aliases: tuple[int, ...] = ()  # the result may be, view, hold or come out of these; otherwise it is fresh
    world: bool = False  # reads or changes something outside its operands: output, random state, globals
    opaque: bool = False  # may run code that we know nothing about


PURE = Effects()
VIEW = Effects(aliases=(0,))
METADATA = Effects(reads=False)
HOLDS = Effects(reads=False, aliases=EVERY)
WORLD = Effects(world=True)
OPAQUE = Effects(writes=EVERY, aliases=EVERY, world=True, opaque=True)


def always(operands: Sequence[Value]) -> bool:
    return True


def never(operands: Sequence[Value]) -> bool:
    return False


@define
class Gradient:
    """`rules` maps a parameter, by its `Schema.place`, to its rule; "*" serves all positions as
    `rule(position, g, out, ...)`. `reason` says why there are no rules, and `constant` that the derivative is zero."""

    rules: dict[int | str, Callable[..., Any]] = Factory(dict)
    broadcasts: bool = False
    constant: bool = False
    reason: str | None = None
    takes_sequences: bool = False  # the rules get a list or a tuple as it is, and not as an array
    passes_constants: bool = False  # they compute nothing from a constant, and treat finite ones but 0 and 1 alike
    # (writer, node): writes the application in ops that have rules, and gives its result. None keeps it.
    restate: Callable[[Any, Apply], Node | None] | None = None


@frozen
class Synonym:
    """A primitive is another way to write `op`. The conditions are on the arguments' types."""

    op: Primitive
    applies: Callable[[Sequence[Value]], bool] = always  # the two give the same bits
    restate: Callable[..., dict[str, Any] | None] | None = None  # gives the op's arguments, if they are other ones
    resembles: Callable[[Sequence[Value]], bool] = Factory(lambda self: self.applies, takes_self=True)  # for patterns


@define(eq=False, repr=False)
class Primitive:
    """An operation, typed by one of three kinds of rule (docs/architecture.md compares them).

    `a + b` and `np.add(a, b)` start as two primitives, since they differ on some operands. Each has its own `key`, and
    both have the `name` "add". Where they mean the same, a typed program has only the second.
    """

    name: str
    key: str
    run: Callable[..., Any] | None = None
    abstract_eval: Callable[..., Value] | None = None  # (*values, **values)
    stateful_eval: StatefulEval | None = None
    elaborate: Elaborate | None = None
    refine: Callable[[Sequence[Node], Value], Value] | None = None  # narrows a union by how the operands were made
    splits: tuple[int, ...] = (0,)  # operands whose unions `stateful_eval` and `elaborate` see member by member
    effects: Effects | Callable[[BoundArguments[Value]], Effects] = PURE  # or from the arguments' types
    inert: bool = False  # it only moves its operands about, and calls none of their methods
    raises: Callable[[Sequence[Value]], bool] = always  # whether it may raise on operands of these types
    sets_traps: Callable[[BoundArguments[Value]], bool] | None = None  # makes later arithmetic raise
    owner: type | None = None  # of a method, whose first operand must be of exactly this class
    gradient: Gradient = Factory(Gradient)  # see `anfer.ops.declare`
    spelling: Spelling | None = None
    traits: Set[Trait] = frozenset()
    like: Primitive | None = None  # computes the same function of numbers: `+` for `+=`, `np.arcsin` for `math.asin`
    mirror: Primitive | None = None  # gives the same bits for two numbers in the other order, as `>` does for `<`
    overloads: Primitive | None = None  # of a `DIALECT` op, the one that a pattern with its spelling has
    fills: int | None = None  # the position of the operand whose elements fill the result, or are written
    iterates: Callable[[Apply], Sequence[int]] | None = None  # the positions of the operands whose items it takes
    tests_identity: Callable[[Sequence[Value]], bool] = never  # whether it may tell equal objects of these types apart
    synonym: Synonym | None = None
    normalize: Callable[[dict[str, Any], Value], dict[str, Any]] | None = None  # the arguments, given the result's type
    decomposition: Callable[..., Any] | None = None  # (result's type, *terms, **terms) -> terms; see `anfer.ops.array`
    _schema: Schema | None = None

    @property
    def schema(self) -> Schema:
        """Unless it was given one, that of its rule, which has the real function's parameters."""
        if self._schema is None:
            self._schema = Schema.of(self.abstract_eval, absent=None)
        return self._schema

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Evaluate on real values, or add an application if an operand stands for a node."""
        for term in _first_term((*args, *kwargs.values())):
            return term.__anfer_apply__(self, args, kwargs)
        if self.run is None:
            raise TypeError(f"{self.name} exists only inside graphs")
        return self.run(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<primitive {self.key}>"

    def result_type(self, *args: Value, **named: Value) -> Value:
        """By its `abstract_eval` rule, for the rule of another op that builds on it."""
        assert self.abstract_eval is not None
        return self.abstract_eval(*args, **named)

    def stateful_rule(self, rule: S) -> S:
        self.stateful_eval = rule
        return rule

    def elaboration(self, rule: E) -> E:
        self.elaborate = rule
        return rule


def _first_term(operands: Sequence[Any], around: tuple[int, ...] = ()) -> list[Any]:
    """In a list, since a term has no truth. `around` has the ids of the enclosing lists, since one may hold itself."""
    for operand in operands:
        if hasattr(type(operand), "__anfer_apply__"):
            return [operand]
        is_nested = type(operand) in (tuple, list) and id(operand) not in around
        if is_nested and (found := _first_term(operand, (*around, id(operand)))):
            return found
    return []


class _Registry(dict[str, Primitive]):
    """The methods of some ops, such as `numpy.add.reduce`, are declared when `find` or a subscript asks for one."""

    def find(self, key: str) -> Primitive | None:
        with TABLE_LOCK:
            if declare := ON_DEMAND.pop(key.rpartition(".")[0], None):
                declare()
        return self.get(key)

    def __missing__(self, key: str) -> Primitive:
        if (found := self.find(key)) is None:
            raise KeyError(key)
        return found


BY_KEY = _Registry()
ON_DEMAND: dict[str, Callable[[], None]] = {}  # by the key of an op, what declares its methods
_BY_FUNCTION: dict[int, tuple[object, Primitive]] = {}


def register(primitive: Primitive, *functions: object) -> Primitive:
    """Make one of anfer's own primitives known by its key, and as the meaning of some library functions."""
    if BY_KEY.setdefault(primitive.key, primitive) is not primitive:
        raise ValueError(f"{primitive.key} is declared twice")
    for function in functions:
        stands_for(primitive, function)
    return primitive


def stands_for(primitive: Primitive, function: object) -> None:
    _BY_FUNCTION[id(function)] = function, primitive


def primitive_for(function: object) -> Primitive | None:
    if isinstance(function, Primitive):
        return function
    entry = _BY_FUNCTION.get(id(function))
    return entry[1] if entry else None
