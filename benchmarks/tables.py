"""The tables: which jobs meet which inputs."""

from collections.abc import Callable

from attrs import frozen

from benchmarks import jobs, rewriting
from benchmarks.programs import WORKLOADS


@frozen
class Table:
    """The first column is anfer's. A peer's column is named after its package."""

    title: str
    columns: dict[str, Callable]
    rows: tuple[str, ...] = ("small GRU", "orbits", "flow of 1,000")
    repeated: bool = False  # time later calls of one action, and not the first call on each new program


INPUTS = WORKLOADS | rewriting.SIZES
PEERS = ("JAX", "autograd", "onnxscript", "xDSL", "MindSpore")
_ENDS = ("small GRU", "flow of 1,000")
_COMPILED = ("small GRU", "orbits", "flow of 40")
_GRADIENTS = {"anfer": jobs.grad, "JAX": jobs.jax_grad, "autograd": jobs.autograd_grad}

TABLES = {
    "infer": Table("`infer`, beside `jax.eval_shape`", {"anfer": jobs.infer, "JAX": jobs.jax_infer}),
    "check": Table("`check`", {"anfer": jobs.check}),
    "specialize": Table(
        "`specialize` with its source, beside `jax.make_jaxpr`", {"anfer": jobs.specialize, "JAX": jobs.jax_specialize}
    ),
    "optimize": Table(
        "`optimize` with its source, beside lowering to StableHLO", {"anfer": jobs.optimize, "JAX": jobs.jax_optimize}
    ),
    "front-end": Table(
        "`optimize` with its source, beside MindSpore's front end",
        {"anfer": jobs.optimize, "MindSpore": jobs.mindspore_optimize},
        ("small GRU", "flow of 40"),
    ),
    "rewrite": Table(
        "`rewrite`",
        {"anfer": rewriting.with_anfer, "onnxscript": rewriting.with_onnxscript, "xDSL": rewriting.with_xdsl},
        tuple(rewriting.SIZES),
    ),
    "call": Table(
        "Later calls of `jit`, beside a `Program`, the function itself and `jax.jit`",
        {"anfer": jobs.jit_call, "Program": jobs.program_call, "plain": jobs.plain_call, "JAX": jobs.jax_call},
        ("one line", "small GRU", "wide GRU"),
        repeated=True,
    ),
    "first-grad": Table("The first call of `grad`, beside `jax.jit(jax.grad(f))`", _GRADIENTS, _COMPILED),
    "later-grad": Table("Later calls of `grad`", _GRADIENTS, (*_COMPILED, "wide GRU"), repeated=True),
    "print-ir": Table("Printing text IR, beside a jaxpr", {"anfer": jobs.print_ir, "JAX": jobs.jax_print_ir}, _ENDS),
    "read-ir": Table("Reading text IR", {"anfer": jobs.read_ir}, _ENDS),
    "explore": Table("`explore`, saved as a page", {"anfer": jobs.explore}, _ENDS),
}
