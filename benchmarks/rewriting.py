"""One rewrite, `a * b + a * c` to `a * (b + c)`, in each rewriter. As many near misses lie between its sites."""

import numpy as np

import anfer
from benchmarks.programs import Workload

SIZES = {"20 sites": lambda seed: 20, "2,000 sites": lambda seed: 2000}


def with_anfer(sites):
    from anfer.optimizer import Rule, rewrite

    steps = "    x = np.sin(x * y + x * z)\n    x = np.sin(x * y + z * z)\n" * sites
    main = Workload(f"def main(x, y, z):\n{steps}    return x\n", ()).load()
    program = anfer.specialize(main, *np.ones((3, 5)))
    factor = Rule(lambda a, b, c: a * b + a * c, lambda a, b, c: a * (b + c))

    def action():
        assert rewrite(program, [factor]) == sites

    return action


def with_onnxscript(sites):
    import onnx_ir
    from onnxscript.rewriter import pattern

    inputs = x, y, z = [onnx_ir.val(name, onnx_ir.DataType.DOUBLE, [5]) for name in "xyz"]
    tape = onnx_ir.tape.Tape()
    for step in range(2 * sites):
        products = [tape.op("Mul", [x, y]), tape.op("Mul", [z if step % 2 else x, z])]
        x = tape.op("Sin", [tape.op("Add", products)])
    model = onnx_ir.Model(onnx_ir.Graph(inputs, [x], nodes=tape.nodes, opset_imports={"": 20}), ir_version=10)
    factor = pattern.RewriteRule(
        lambda op, a, b, c: op.Add(op.Mul(a, b), op.Mul(a, c)), lambda op, a, b, c: op.Mul(a, op.Add(b, c))
    )

    def action():
        assert factor.apply_to_model(model) == sites

    return action


def with_xdsl(sites):
    from xdsl.builder import ImplicitBuilder
    from xdsl.dialects import arith, builtin, func, math
    from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern

    class Factor(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            if not isinstance(op, arith.AddfOp):
                return
            left, right = products = op.lhs.owner, op.rhs.owner
            if all(isinstance(each, arith.MulfOp) for each in products) and left.lhs is right.lhs:
                total = arith.AddfOp(left.rhs, right.rhs)
                rewriter.replace_op(op, [total, arith.MulfOp(left.lhs, total)])
                for each in products:
                    rewriter.erase_op(each)

    main = func.FuncOp("main", ([builtin.f64] * 3, [builtin.f64]))
    with ImplicitBuilder(main.body) as (x, y, z):
        for step in range(2 * sites):
            x = math.SinOp(arith.AddfOp(arith.MulfOp(x, y), arith.MulfOp(z if step % 2 else x, z))).result
        func.ReturnOp(x)
    module = builtin.ModuleOp([main])

    def action():
        PatternRewriteWalker(Factor()).rewrite_module(module)
        assert len(main.body.block.ops) == 7 * sites + 1

    return action
