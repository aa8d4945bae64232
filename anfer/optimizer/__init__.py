"""Rewrite rules, their matcher and driver, and the standard passes. docs/rules.md is the guide."""

from anfer import hooks
from anfer.ir.cloning import clone
from anfer.optimizer.pipeline import PASSES, optimize_graph, rounding_rules
from anfer.optimizer.report import Report
from anfer.optimizer.rewriting.class_form import Pass, pattern
from anfer.optimizer.rewriting.driver import rewrite
from anfer.optimizer.rewriting.rules import Context, Match, Rule
from anfer.optimizer.rewriting.searching import explain, matches
from anfer.optimizer.rewriting.vocabulary import (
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
    "Pass",
    "Report",
    "Rule",
    "anything",
    "call",
    "clone",
    "constant",
    "either",
    "explain",
    "guard",
    "instance",
    "matches",
    "optimize_graph",
    "optional",
    "outputs",
    "pattern",
    "rest",
    "rewrite",
    "rounding_rules",
    "shared",
    "var",
    "with_extras",
]

hooks.declare_ops()  # a pattern can use only primitives that have been declared
