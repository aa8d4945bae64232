import numpy as np


class Options:
    def __init__(self, **given):
        self.__dict__.update(given)


class Model:
    registry = {}

    def __init__(self, sizes):
        for i, size in enumerate(sizes):
            setattr(self, f"w{i}", np.ones(size))


def with_default_rate(cls):
    for name, value in {"rate": 0.5}.items():
        setattr(cls, name.lower(), value)
    return cls


@with_default_rate
class Trainer:
    pass


class Bag(dict):
    __getattr__ = dict.__getitem__


Model.registry["small"] = Model([2, 3])
Model.scale = 2.0
options = Options(depth=3)
options.width = 4
globals()["late"] = np.ones(3)
model = Model.registry["small"]
print(model.w1 @ late * model.scale, options.depth * options.width, Trainer().rate, Bag(a=1).a)  # noqa: F821
