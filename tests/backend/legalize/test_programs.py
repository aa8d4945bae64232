"""Whole programs, lowered: the kernels and the transformer must be, and any other is right or refused."""

import warnings

import numpy as np
import pytest

import anfer
from examples import transformer
from tests.backend.legalize.judging import assert_behaves_alike, lowered
from tests.judge import PROGRAMS, defined, inputs, load, truth

FORMS = {
    "call": lambda program: program,
    "source": lambda program: defined(program.source),
    "text": lambda program: anfer.parse_ir(str(program)),
}


def programs(*groups):
    paths = [path for group in groups for path in sorted((PROGRAMS / group).glob("*.py"))]
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parent.name}/{path.stem}")


@programs("kernels")
@pytest.mark.parametrize("form", FORMS)
def test_kernel(path, form):
    module = load(path)
    assert_behaves_alike(FORMS[form](lowered(module.main, *inputs(module))), module.main, lambda: inputs(module))


@pytest.mark.parametrize("function", [transformer.transformer, anfer.grad(transformer.loss)], ids=["value", "gradient"])
def test_transformer_for_any_batch_and_length(function):
    model = transformer.random_model(np.random.default_rng(0))
    program = lowered(function, model, anfer.spec("i64[B, T]"))
    for shape in ((1, 2), (3, 7)):
        tokens = np.random.default_rng(1).integers(1, transformer.VOCABULARY, size=shape)
        assert_behaves_alike(program, function, lambda: (model, tokens))  # noqa: B023


@programs("core", "effects", "rewrites", "grad", "unusual", "emitter")
def test_any_program_is_right_or_refused(path):
    module, original = load(path), load(path)
    try:
        program = lowered(module.main, *inputs(module)[0])
    except anfer.AnferError as error:
        assert [each.code for each in error.diagnostics] == ["lowering"] and error.diagnostics[0].line
        return
    for case, behaviour in enumerate(truth(path)):
        if not (behaviour.raised or behaviour.overlaps):
            with warnings.catch_warnings(action="ignore"):
                assert_behaves_alike(program, original.main, lambda: inputs(module)[case], exact_types=False)  # noqa: B023
