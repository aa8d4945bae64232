import numpy as np

from anfer.ir.primitive import BY_KEY
from anfer.ops.numpy.random import CONTINUOUS, DISCRETE, GENERATOR_OPTIONS
from tests.ops.oracle import call

VALID = {"p": 0.5, "n": 3, "ngood": 4, "nbad": 4, "nsample": 2, "left": 0.0, "right": 5.0, "low": 0.0}


def size(d):
    return d.some(size=d.pick(d.size(), d.shape()))


def distribution(name, parameters):
    def generate(d, modern):
        shape = d.shape()
        values = [VALID.get(word.rstrip("="), 2.0) for word in parameters.split()]
        if d.chance(0.1):
            return call(*[-value for value in values])
        operands = [np.full(d.partner(shape), value) if d.chance(0.4) else value for value in values]
        options = d.some(size=shape)
        if modern and name in GENERATOR_OPTIONS and d.chance():
            options |= d.pick({"dtype": np.float32}, {"out": np.zeros(shape)})
        return call(*operands, **options).loosely("out" in options or 0 in shape)

    return generate


def whole_numbers(d, modern):
    bounds = d.pick((5,), (1, 4), (3, 3), (0,), (0, np.array([2, 3])))
    options = size(d) | d.some(dtype=d.pick(np.int8, int, "uint32", float))
    return call(*bounds, **options).loosely(np.ndim(bounds[-1]) > 0)


def choice(d, modern):
    a = d.pick(d.size(), d.array(rank=1), d.array(rank=2), [1.0, 2.0])
    count = (a if isinstance(a, int) else len(a)) + d.chance(0.1)
    return call(a, **size(d), **d.some(replace=False, p=np.ones(count) / max(count, 1))).loosely(count == 0)


def reordering(d, modern):
    x = d.array(rank=d.integer(1, 3))
    return call(x, **d.some(axis=d.axis(x)) if modern else {}).loosely(x.size == 0)


CALLS = {
    **{
        name: distribution(name, parameters)
        for parameters, names in [*CONTINUOUS.items(), *DISCRETE.items(), ("", "ranf sample")]
        for name in names.split()
    },
    **dict.fromkeys(["rand", "randn"], lambda d, _: call(*d.pick(d.shape(), d.shape(), [(2, 3)], [2.0], [-1]))),
    **dict.fromkeys(["randint", "integers"], whole_numbers),
    **dict.fromkeys(["shuffle", "permuted"], reordering),
    "permutation": lambda d, modern: d.pick(call(d.size()), reordering(d, modern)),
    "random_integers": lambda d, _: call(4, **size(d)),
    "bytes": lambda d, _: call(3),
    "choice": choice,
    "dirichlet": lambda d, _: call(np.ones(d.pick((3,), (3,), (2, 2))), **size(d)),
    "multinomial": lambda d, _: call(5, np.full(d.pick((2,), (4,), (3, 2)), 0.25), **size(d)).loosely(),
    "multivariate_hypergeometric": lambda d, _: call([3, 4], 2, **size(d)),
    "multivariate_normal": lambda d, _: call(np.zeros(d.pick(2, 2, 3)), np.eye(2), **size(d)),
    "seed": lambda d, _: call(d.size()),
    "get_state": lambda d, _: call().loosely(),
    "set_state": lambda d, _: call(("MT19937", np.arange(624, dtype="uint32"), 0)),
    "spawn": lambda d, _: call(d.size()),
}


def on(source, generate):
    def bound(d):
        real = generate(d, source is np.random.default_rng)
        return call(source(0), *real.args, **real.kwargs).loosely(real.loose)

    return bound


SEEDED = ["default_rng", "RandomState", "SeedSequence", "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"]
CASES = {f"numpy.random.{name}": lambda d: call(d.size()) for name in SEEDED}
CASES["numpy.random.Generator"] = lambda d: call(np.random.PCG64(0))
for name, generate in CALLS.items():
    forms = {
        f"numpy.random.{name}": lambda d, generate=generate: generate(d, False),
        f"RandomState.{name}": on(np.random.RandomState, generate),
        f"Generator.{name}": on(np.random.default_rng, generate),
    }
    CASES |= {key: form for key, form in forms.items() if key in BY_KEY}
