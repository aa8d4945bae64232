"""What each tool does for each feature. A job prepares, untimed, and gives the action to time.

Peers are imported inside their jobs, so that each process holds only the tool that it measures.
"""

import functools
import importlib
import os

import numpy as np

import anfer
from benchmarks.programs import FOLDER


def infer(work):
    main = work.load()
    return lambda: anfer.infer(main, *work.args).result


def jax_infer(work):
    import jax

    main = work.load("jax.numpy")
    return lambda: jax.eval_shape(main, *work.args)


def check(work):
    path = work.script()
    return lambda: anfer.check(path)


def specialize(work):
    main = work.load()
    return lambda: anfer.specialize(main, *work.args).source


def jax_specialize(work):
    import jax

    main = work.load("jax.numpy")
    return lambda: jax.make_jaxpr(main)(*work.args)


def optimize(work):
    main = work.load()
    return lambda: anfer.optimize(main, *work.args).source


def jax_optimize(work):
    import jax

    main = work.load("jax.numpy")
    return lambda: jax.jit(main).lower(*work.args).as_text()


def mindspore_optimize(work):
    import mindspore
    from mindspore.common.api import _cell_graph_executor

    class Network(mindspore.nn.Cell):
        def construct(self, *args):
            return main(*args)

    os.chdir(FOLDER.name)  # it leaves files in the working folder
    mindspore.set_context(mode=mindspore.GRAPH_MODE)
    main, tensors = work.load("mindspore.numpy"), [mindspore.Tensor(arg) for arg in work.args]
    # In the export phase it stops after its front end: parsing, inference and graph optimization.
    return lambda: _cell_graph_executor.compile(Network(), *tensors, phase="export.mindir")


def print_ir(work):
    program = anfer.specialize(work.load(), *work.args)
    return lambda: str(program)


def jax_print_ir(work):
    program = jax_specialize(work)()
    return lambda: str(program)


def read_ir(work):
    text = print_ir(work)()
    return lambda: anfer.parse_ir(text)


def explore(work):
    path = work.write()
    main = work.load()
    return lambda: anfer.explore(main, *work.args).save(path.with_suffix(".html"))


def plain_call(work):
    return functools.partial(work.load(), *work.args)


def program_call(work):
    return functools.partial(anfer.optimize(work.load(), *work.args), *work.args)


def jit_call(work):
    return functools.partial(anfer.jit(work.load()), *work.args)


def jax_call(work, transform=lambda main: main):
    import jax

    compiled, args = jax.jit(transform(work.load("jax.numpy"))), jax.device_put(work.args)
    return lambda: np.asarray(compiled(*args))


def grad(work):
    return functools.partial(anfer.grad(work.load()), *work.args)


def jax_grad(work):
    return jax_call(work, importlib.import_module("jax").grad)


def autograd_grad(work):
    import autograd

    return functools.partial(autograd.grad(work.load("autograd.numpy")), *work.args)
