"""A path that exists only because values were merged gives no error, and code that is skipped may still write."""

import numpy as np
import pytest

import anfer
from anfer import limits
from tests.checking.trees import assert_agrees_with_python

SILENT = {
    "members that only the real object has": """
        import itertools
        method = classmethod(len)
        method.note = 1
        method.note, itertools.chain([1]).from_iterable
    """,
    "an escaped function that makes another of itself": """
        import atexit
        def maker():
            count = 0
            def step():
                nonlocal count
                count += 1
                return maker()
            return step
        atexit.register(maker())
    """,
    "a loop over the gaps between the items of a list of one": """
        import json
        def share(parts, carries):
            for i in range(len(carries)):
                parts[i + 1] -= carries[i]
        share([1.0], json.JSONDecoder().decode("[]"))
    """,
    "an inner loop that the first iteration does not enter": """
        def depths(edges, root):
            stack = [root]
            for parent, child in edges:
                while stack[-1] != parent:
                    stack.pop()
                    print(stack[-1])
                stack.append(child)
    """,
    "a name of another platform": """
        import numpy as np
        def wide():
            return np.float96
    """,
    "a callee's test that only unknown values leave open": """
        import numpy as np
        def share(parts, carries):
            for i in range(len(carries)):
                parts[i + 1] -= carries[i]
        def example(make):
            share([1.0], make(0))
    """,
    "items that next never takes": """
        next(shape for shape in [(2, 2), (3,)] if shape[1] == 2)
    """,
    "items that all never takes, after a star import": """
        from collections import *
        all(row.count(1) for row in [[2], None])
    """,
    "a generator that sees its consumer's write": """
        class Source:
            row = None
            def items(self):
                yield 1
                yield self.row[0]
        source = Source()
        for item in source.items():
            source.row = [1]
    """,
    "an array that is resized through its class": """
        import numpy as np
        x = np.ones(4)
        np.ndarray.resize(x, 6, refcheck=False)
        x[5]
    """,
    "a count that guards a list": """
        def last_of(count, items):
            return items[-1] if count > 0 else None
        count = 0
        for i in range(100):
            count += i % 2 - (i % 2)
        last_of(count, [])
    """,
    "a loop test that guards max": """
        def sweep(table):
            done = start = 0
            while done < len(table) and start < len(table):
                if max(table[i] for i in range(start, len(table))):
                    done += 1
                start += 1
        values = [v**2 for v in range(1, 11)]
        for k in range(1, 11):
            sweep(values[:k])
    """,
    "a table that guards a square root": """
        import math, random
        best = {}
        far, near = random.randint(10, 20), random.randint(0, 5)
        best[far], best[near] = math.inf, 0
        if (bound := best[far]) < math.inf:
            math.sqrt(bound - 9.0)
    """,
    "a length that rules out None": """
        class Link:
            after = None
        def walk(link, steps):
            for _ in range(steps):
                link = link.after
            return link.after
        walk(Link(), sum(1 for c in "abc" * 30 if c == "z"))
    """,
    "tags that cover every case": """
        import random
        def area(shape):
            if shape[0] == "square":
                return shape[1] ** 2
            if shape[0] == "circle":
                return 3 * shape[1] ** 2
            return shape + 1
        area(("square", 2) if random.random() < 0.5 else ("circle", 1))
    """,
    "a count that guards a division": """
        total, weight, seen = 1.0, 0, 0
        for c in "abc" * 30:
            seen += c == "z"
        if seen:
            print(total / weight)
    """,
    "a count that guards an empty array": """
        seen = sum(c == "z" for c in "abc" * 30)
        if seen:
            print(np.zeros(0).max(), np.zeros(2)[5])
    """,
    "a count that raises first": """
        def first(count, items):
            if count == 0:
                raise LookupError
            return items[0]
        try:
            first(sum(c == "z" for c in "abc" * 30), [])
        except ValueError:
            pass
        except LookupError:
            pass
    """,
    "an async function appends": """
        import asyncio
        results = []
        async def fetch():
            results.append(1)
        asyncio.run(fetch())
        print(results[0])
    """,
    "an async function rebinds": """
        import asyncio
        model = None
        def build():
            global model
            model = np.ones(2)
        async def load():
            build()
        asyncio.run(load())
        print(model.sum())
    """,
    "an async method assigns a field": """
        import asyncio
        class Client:
            made = 0
            def __init__(self):
                self.data = None
            async def load(self):
                self.data = np.ones(2)
                Client.made += 1
        client = Client()
        asyncio.run(client.load())
        print(client.data.sum(), 1 / Client.made)
    """,
    "a handler writes a global": """
        import logging
        records = []
        class Keep(logging.Handler):
            def emit(self, record):
                records.append(record)
        log = logging.Logger("x")
        log.addHandler(Keep())
        log.error("x")
        print(records[0])
    """,
    "settings assigned by name": """
        import json
        class Settings:
            batch = 0
        for name, value in json.loads('{"batch": 4}').items():
            setattr(Settings, name, value)
        print(8 / Settings.batch)
    """,
    "a callback reshapes": """
        import threading
        def flatten(x):
            x.shape = (6,)
        x = np.ones((2, 3))
        thread = threading.Thread(target=flatten, args=(x,))
        thread.start()
        thread.join()
        print(x + np.ones(6))
    """,
    "one of two context managers": """
        import contextlib, os
        if "NO_SUCH_VARIABLE" in os.environ:
            @contextlib.contextmanager
            def mode():
                yield 1
        else:
            @contextlib.contextmanager
            def mode():
                yield 2
        with mode() as number:
            print(number)
    """,
    "a trap sets a fallback": """
        fallback = None
        with np.errstate(all="raise"):
            try:
                np.log(np.zeros(2))
            except Exception:
                fallback = np.ones(2)
        print(fallback.sum())
    """,
}

REPORTED = {
    "an index that fails in every iteration of a loop of unknown length": """
        import json
        def fill(items, shape):
            out = []
            for i in range(len(items)):
                out[i] = 1  # ! index
            for i in range(len(items)):
                print(shape[2])  # ! index
        fill(json.JSONDecoder().decode("[1]"), (3, 4))
    """,
    "a shape behind a count": """
        seen = sum(c == "a" for c in "abc" * 30)
        if seen:
            np.ones(2) + np.ones(3)  # ! broadcast
    """,
    "a name behind a count": """
        seen = sum(c == "a" for c in "abc" * 30)
        if seen:
            print(sene)  # ! name
    """,
    "a key behind a test of data": """
        history = {"loss": []}
        if np.ones(3).sum() > 0:
            history["los"]  # ! key
    """,
    "a position behind a global that holds data": """
        def pick(row, early):
            if early:
                return 0
            return row[50]  # ! index
        count, flag = 1, bool(np.random.default_rng().integers(1))
        pick(np.ones(4), flag)
    """,
    "a key behind a global that holds data": """
        score = float(np.random.default_rng().random())
        def report():
            if score >= 0:
                return {"loss": []}["los"]  # ! key
        report()
    """,
    "a key on some trips": """
        history = {"loss": []}
        for step in range(200):
            if step > 30 and step % 16 == 0:
                history["los"]  # ! key
    """,
    "a key after a merged branch": """
        seen = sum(c == "a" for c in "abc" * 30)
        if seen:
            print(seen)
        {"loss": []}["los"]  # ! key
    """,
    "a rank behind an opaque test": """
        import os
        if not os.environ.get("NO_SUCH_VARIABLE"):
            np.zeros(4)[-1, 0]  # ! index
    """,
    "an arity behind an opaque test": """
        import os
        def f(a):
            return a
        if not os.environ.get("NO_SUCH_VARIABLE"):
            f(1, 2)  # ! arity
    """,
}


@pytest.mark.parametrize("name", [*SILENT, *REPORTED])
def test_agrees_with_python(tmp_path, name):
    assert_agrees_with_python(tmp_path, (SILENT | REPORTED)[name])


def test_a_spent_budget_is_a_loss(monkeypatch):
    def double(x):
        return x + x

    def main(x):
        for _ in range(5):
            x = double(x)
        return x

    monkeypatch.setattr(limits, "TOTAL_STEPS", 8)
    analysis = anfer.infer(main, 1.0)
    assert str(analysis.result) == "Any"
    assert any("too long" in reason for reason in analysis.losses.values())
    assert anfer.jit(main)(1.0) == 32


def test_a_jump_out_of_a_cleanup_handles_the_error():
    def main(x):
        for i in range(4):
            try:
                x[i]
            finally:
                continue  # noqa: B012
        try:
            x @ np.ones(3)
        finally:
            return i  # noqa: B012

    assert anfer.optimize(main, np.ones(2))(np.ones(2)) == 3


def total(x, axis):
    return x.sum(axis=1) if axis == 1 else (x * x).sum(axis=0)


def test_jit_and_grad_keep_an_error_that_the_call_does_not_reach():
    x = np.ones(2)
    assert anfer.jit(total)(x, 0) == 2
    assert anfer.grad(total)(x, 0).tolist() == [2, 2]
    for compiled in (anfer.jit(total), anfer.grad(total)):
        with pytest.raises(np.exceptions.AxisError):
            compiled(x, 1)
