"""Rewrite rules, their matcher and driver, and the standard passes. docs/rules.md is the guide."""

from anfer.optimizer.cloning import clone
from anfer.optimizer.driver import rewrite
from anfer.optimizer.pipeline import PASSES, optimize_graph, simplify
from anfer.optimizer.report import Report
from anfer.optimizer.rules import Context, Match, Rule
from anfer.optimizer.vocabulary import (
    anything,
    call,
    constant,
    either,
    guard,
    instance,
    optional,
    outputs,
    rest,
    shared,
    var,
    with_extras,
)

__all__ = [
    "PASSES",
    "Context",
    "Match",
    "Report",
    "Rule",
    "anything",
    "call",
    "clone",
    "constant",
    "either",
    "guard",
    "instance",
    "optimize_graph",
    "optional",
    "outputs",
    "rest",
    "rewrite",
    "shared",
    "simplify",
    "var",
    "with_extras",
]
