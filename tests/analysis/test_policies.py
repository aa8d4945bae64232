import itertools

import numpy as np
import pytest

import anfer
from anfer.analysis.driver import drive
from anfer.analysis.engine import Engine
from anfer.analysis.lattice.values import NONE, Const
from anfer.analysis.policies import CallPolicy, ReportingPolicy, UnknownCodePolicy
from anfer.analysis.services.assumptions import made_once
from anfer.domains import Intervals
from anfer.ir.primitive import Primitive
from anfer.runtime.entry_points import analyse, entry_point_of

OFFSETS = [2]


class SkipsHelper(CallPolicy):
    def follows(self, context, graph, operands, steps):
        return graph.name != "helper"


class BelievesNoShapes(ReportingPolicy):
    def believes(self, finding):
        return finding.diagnostic.code != "broadcast"


class KnowsNoLists(UnknownCodePolicy):
    def read_slot(self, context, slot, read):
        context.escape(*(value := read()).refs)
        return value


def helper(x):
    return x.T


def main(x, wrong):
    if wrong:
        x + np.ones(7)
    return helper(x), OFFSETS[0], np.log(np.sin(x))


@pytest.mark.parametrize(("calls", "reports", "unknown", "domains"), list(itertools.product([False, True], repeat=4)))
def test_each_policy_has_its_effect_in_any_combination(calls, reports, unknown, domains):
    run = analyse(
        entry_point_of(main),
        [anfer.spec("f64[2, 3]"), anfer.spec("bool")],
        {},
        tolerates=lambda run: True,
        call_policy=SkipsHelper() if calls else CallPolicy(),
        reporting_policy=BelievesNoShapes() if reports else ReportingPolicy(),
        unknown_code_policy=KnowsNoLists() if unknown else UnknownCodePolicy(),
        domains=[Intervals()] if domains else [],
    )
    transposed, offset, _ = map(str, run.result.items)
    assert transposed == ("Any" if calls else "f64[3, 2]")
    assert (offset == "Any") == unknown
    assert [found.code for found in run.diagnostics] == ["broadcast"] * (not reports) + ["interval"] * domains


@pytest.mark.parametrize(
    ("ask", "runs"),
    [
        (lambda context: context.load(NONE), 1),
        (lambda context: context.site(), 2),
        (lambda context: context.constant(1), 2),
        (lambda context: context.is_refuted("anything"), 2),
        (lambda context: made_once(context, "key", list), 2),
    ],
)
def test_an_answer_is_reused_unless_the_rule_asked_about_more_than_its_operands(ask, runs):
    asked = []

    def rule(context, value):
        asked.append(ask(context))
        return value

    op = Primitive("asks", "asks", stateful_eval=rule)
    for _ in range(2):
        assert drive(Engine().apply_values(op, Const(1))) is Const(1)
    assert len(asked) == runs
