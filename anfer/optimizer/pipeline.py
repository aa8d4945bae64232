"""The standard passes, and the order in which they run."""

from collections.abc import Callable, Sequence
from functools import cache
from time import perf_counter
from typing import Any

from attrs import define

from anfer import limits
from anfer.ir.errors import refusal
from anfer.ir.graph import Graph
from anfer.ir.language import OPS
from anfer.jobs import working
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.passes import structure_rules
from anfer.optimizer.passes.cse import eliminate_common
from anfer.optimizer.passes.dead_code import remove_dead_code
from anfer.optimizer.passes.folding import fold
from anfer.optimizer.passes.forwarding import forward
from anfer.optimizer.passes.hoisting import hoist
from anfer.optimizer.passes.inlining import inline
from anfer.optimizer.passes.sroa import flatten
from anfer.optimizer.report import Report, Tally
from anfer.optimizer.rewriting.driver import Driver, Index, Witness
from anfer.optimizer.rewriting.rules import Rule, as_rules

AfterPass = Callable[[str, Graph], None]

_SWEEPS: dict[str, Callable[[ProgramEffects], bool]] = {
    "fold": fold,
    "forward": forward,
    "flatten": flatten,
    "dead": remove_dead_code,
    "common": eliminate_common,
    "hoist": hoist,
}
PASSES = ("inline", "fold", "tuples", "forward", "flatten", "dead", "idle", "common", "hoist")
OPTIONAL_PASSES = ("rounding",)
_SIMPLIFYING = ("inline", "fold", "tuples", "forward", "flatten", "dead")
_CHANGING_EFFECTS = ("rules", "rounding", "forward", "flatten")  # they may change what a function or a loop does


def rounding_rules() -> list[Rule]:
    """Rules that are right over the real numbers and change rounding, for `rules=`."""
    return list(OPS.rounding_rules())


@cache
def _standard_index(name: str) -> Index:
    if name == "rounding":
        return Index(rounding_rules())
    if name == "tuples":
        return Index([*structure_rules.RULES, *[rule for rule in OPS.rules() if rule.identical]])
    return Index([rule for rule in OPS.rules() if not rule.identical])


@define(eq=False)
class _Run:
    driver: Driver
    passes: Sequence[str]  # with "rules", if the user gave any
    users_rules: Index
    watch: AfterPass | None = None

    def apply(self, name: str) -> bool:
        """Run a pass, if it was asked for. Answers whether it changed anything."""
        if name not in self.passes:
            return False
        began, driver, effects = perf_counter(), self.driver, self.driver.effects
        if name == "inline":  # rules and the gradient transform gain from seeing across calls
            changed = inline(effects, eager="rules" in self.passes or effects.calls_only)
        elif name in _SWEEPS:
            changed = _SWEEPS[name](effects)
        else:
            changed = bool(driver.run(self.users_rules if name == "rules" else _standard_index(name)))
        if changed and name in _CHANGING_EFFECTS:
            driver.effects = ProgramEffects(effects.entry, effects.calls_only)
        elif changed:
            effects.note_change()
        tally = driver.report.passes.setdefault(name, Tally())
        tally.count, tally.attempts = tally.count + changed, tally.attempts + 1
        tally.seconds += perf_counter() - began
        if self.watch is not None:
            self.watch(name, effects.entry)
        return changed

    def expose(self) -> None:
        """Take apart what only carries values about. Each step that succeeds may enable the others."""
        self.apply("tuples")
        self.apply("dead")
        for _ in range(limits.OPTIMIZER_ROUNDS):
            if not self.apply("forward") | self.apply("flatten"):
                break
            self.apply("tuples")
            self.apply("dead")

    def run(self) -> None:
        self.apply("rules")  # while the calls of the user's functions are still there
        self.apply("inline")
        self.apply("fold")
        self.expose()
        for _ in range(limits.OPTIMIZER_ROUNDS):
            # Merging gives a node more users, which may block a rule, and it may also complete a match.
            if self.apply("rules") | self.apply("rounding"):
                self.apply("fold")
                self.expose()
            changed = self.apply("idle") | self.apply("common") | self.apply("hoist")
            if not changed or ("rules" not in self.passes and "rounding" not in self.passes):
                return
        problem = f"the rules and the standard passes still changed things after {limits.OPTIMIZER_ROUNDS} rounds"
        self.driver.report.stopped = problem


def optimize_graph(
    entry: Graph,
    rules: Any = (),
    passes: Sequence[str] | None = None,
    watch: AfterPass | None = None,
    witness: Witness | None = None,
) -> Report:
    """Run the user's rules and the standard passes, or only those named, on a typed program in place.

    `watch` is called after each pass, and `witness` at each rewrite by a rule.
    """
    passes = PASSES if passes is None else [passes] if isinstance(passes, str) else list(passes)
    for name in passes:
        if name not in PASSES and name not in OPTIONAL_PASSES:
            raise refusal("usage", f"there is no pass {name!r}; the passes are {', '.join(PASSES + OPTIONAL_PASSES)}")
    with working():
        driver, listed = Driver(ProgramEffects(entry), Report(), witness), as_rules(rules)
        _Run(driver, [*passes, "rules"] if listed else passes, Index(listed), watch).run()
    return driver.report


def simplify(entry: Graph) -> None:
    """Inline, fold, and take apart tuples, closures and private containers. The arithmetic stays as it is.

    The entry and the functions that direct calls lead to must be a private copy. A function that they only name, such
    as a custom gradient's, also belongs to the program around them, and is left alone.
    """
    with working():
        _Run(Driver(ProgramEffects(entry, calls_only=True), Report()), _SIMPLIFYING, Index(())).run()
