"""Seeded mutations of text IR. `python -m tests.ir_text.mutations FIRST COUNT` runs any seeds."""

import ast
import functools
import pathlib
import random
import sys
import traceback

import anfer
from tests.judge import inputs, load

FOLDERS = ("core", "effects", "emitter", "unusual")
PATHS = sorted(
    path for name in FOLDERS for path in (pathlib.Path(__file__).parents[1] / "programs" / name).glob("*.py")
)
LONGEST = 6000


@functools.cache
def text_of(path, make):
    module = load(path)
    return str(make(module.main, *inputs(module)[0]))


def mutant(seed):
    """One change to the text of a test program, with parts from that text or another."""
    rng, texts = random.Random(seed), []
    while len(texts) < 2:
        text = text_of(rng.choice(PATHS), rng.choice([anfer.specialize, anfer.optimize]))
        texts += [text] * (len(text) < LONGEST)
    tree, donor = ast.parse(texts[0]), ast.parse(rng.choice(texts))

    def some(kind, root):
        return [node for node in ast.walk(root) if isinstance(node, kind)]

    call, other = rng.choice(some(ast.Call, tree)), rng.choice(some(ast.Call, donor))
    operand = rng.choice([*other.args, *call.args, ast.Constant(rng.choice([None, -1, 9, "a", 1.5]))])
    at, body = rng.randrange(len(call.args) + 1), rng.choice(some(ast.FunctionDef, tree)).body
    typed, types = ([n for n in some(ast.AnnAssign | ast.arg, root) if n.annotation] for root in (tree, donor))
    match rng.randrange(9):
        case 0:
            del call.args[at - 1 : at]
        case 1:
            call.args.insert(at, operand)
        case 2:
            call.args[at - 1 : at] = [operand]
        case 3:
            call.func = other.func
        case 4:
            call.keywords += (
                [ast.keyword("axis", operand)] if at or not call.args else [ast.keyword("x", call.args.pop())]
            )
        case 5:
            rng.shuffle(call.args)
        case 6:
            body.insert(rng.randrange(len(body)), body.pop(rng.randrange(len(body))))
        case _ if typed and types:
            rng.choice(typed).annotation = rng.choice(types).annotation
    return ast.unparse(tree)


def is_refused(text):
    """Any exception but an `AnferError` is a fault."""
    try:
        program = anfer.parse_ir(text)
        for each in (program, anfer.optimize(program)):
            str(each)
            compile(each.source, "<source>", "exec")
    except anfer.AnferError:
        return True
    return False


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        try:
            is_refused(mutant(seed))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            print(f"{place.filename}:{place.lineno} {type(error).__name__} seed {seed}: {error}")
