"""Options from `argparse`, held against the real one."""

import argparse
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

import anfer
from anfer.analysis.lattice.order import includes
from anfer.checking.entries import FunctionInFile
from anfer.cli import commands
from tests.checking.trees import marked, reported, write

# How the parser `p` is made, and other command lines that it takes.
PARSERS = [
    ("p.add_argument('--batch-size', '-b', type=int, default=64, help='rows')", ["-b 3"]),
    ("p.add_argument('-n', '--count', '--other', type=int, default='12')", ["-n 3"]),
    ("p.add_argument('-x', type=float, default=1)", ["-x 2"]),
    ("p.add_argument('--name')", ["--name a"]),
    ("p.add_argument('--lr', dest='rate', type=float, default=0.5)", ["--lr 2"]),
    ("p.add_argument('--mode', choices=['a', 'b'], default='a')", ["--mode b"]),
    ("p.add_argument('--n', type=int, choices=range(5), default=1)", ["--n 2"]),
    ("p.add_argument('--sizes', type=int, nargs='+', default=[3, 4])", ["--sizes 1", "--sizes 1 2 3"]),
    ("p.add_argument('--shape', type=int, nargs=2, default=(3, 4))", ["--shape 1 2"]),
    ("p.add_argument('--rest', nargs=argparse.ZERO_OR_MORE)", ["--rest", "--rest a"]),
    ("p.add_argument('--k', type=int, nargs='?', const=5, default=2)", ["--k", "--k 1"]),
    ("p.add_argument('--k', type=int, nargs='?', const='5')", ["--k"]),
    ("p.add_argument('--fast', action='store_true')", ["--fast"]),
    ("p.add_argument('--no-bias', dest='bias', action='store_false')", ["--no-bias"]),
    ("p.add_argument('--big', action='store_const', const=9, default=1)", ["--big"]),
    ("p.add_argument('-v', action='count', default=0)", ["-vv"]),
    ("p.add_argument('--at', action='append', type=int)", ["--at 1 --at 2"]),
    ("p.add_argument('--at', action='append', type=int, nargs=2, default=[0.5])", ["--at 1 2"]),
    ("p.add_argument('--one', action='append_const', const=1, dest='ones')", ["--one --one"]),
    ("p.add_argument('--more', action='extend', nargs='+', default=[])", ["--more a b"]),
    ("p.add_argument('--bias', action=argparse.BooleanOptionalAction, default=True)", ["--no-bias"]),
    ("p.add_argument('--version', action='version', version='1'); p.add_argument('-a', default=1)", []),
    ("p.add_argument('--on', dest='s', action='store_true'); p.add_argument('--off', dest='s', action='store_false')",
     ["--on", "--off"]),
    ("p.add_argument('--a', default=1); p.set_defaults(a=2, b=3, c=4); p.add_argument('--c')", ["--c x"]),
    ("p.set_defaults(a=2); p.add_argument('--a', type=int, default=7)", ["--a 1"]),
    ("p.add_argument('--a', type=int); p.set_defaults(a='8')", ["--a 1"]),
    ("p.add_argument('--a', type=lambda text: int(text) * 2, default='4')", ["--a 1"]),
    ("p.add_argument('--a', default=argparse.SUPPRESS); p.add_argument('--b', default=1)", ["--b 1"]),
    ("p = argparse.ArgumentParser(argument_default=3); p.add_argument('--a', type=int)", ["--a 1"]),
    ("g = p.add_argument_group('model'); g.add_argument('--depth', type=int, default=2)", ["--depth 1"]),
    ("g = p.add_mutually_exclusive_group(); g.add_argument('-a', action='store_true'); g.add_argument('-b')", ["-a"]),
    ("p.add_argument('-a', default=1); p = argparse.ArgumentParser(parents=[p], add_help=False)", ["-a x"]),
    ("[p.add_argument(f'--{name}', type=int, default=n) for name, n in [('a', 1), ('b', 2)]]", ["--b 1"]),
    ("p.add_argument('--kind', type=str.lower, default='A', choices={'a': 1, 'b': 2}.keys())", ["--kind B"]),
    ("p.add_argument('n', type=int, nargs='?', default=4); p.add_argument('files', nargs='*')", ["1 a b"]),
]  # fmt: skip
# These have no empty command line. The type of the first value that is given.
REQUIRED = [
    ("p.add_argument('n', type=int)", "3", "int"),
    ("p.add_argument('n', type=float, nargs=2)", "3 4", "[float, float]"),
    ("p.add_argument('n', nargs='+')", "a b", "list[str]"),
    ("p.add_argument('--n', type=int, required=True, default=2)", "--n 3", "int"),
    ("s = p.add_subparsers(dest='n', required=True); s.add_parser('fit')", "fit", "'fit'"),
]


def real_values(code, words):
    names = {"argparse": argparse, "p": argparse.ArgumentParser()}
    exec(code, names)
    return vars(names["p"].parse_args(words.split()))


def script(folder, code, rest):
    return write(folder, f"import argparse\np = argparse.ArgumentParser(description=__doc__)\n{code}\n{rest}")


@pytest.mark.parametrize("parse", ["p.parse_args()", "p.parse_known_args([])[0]"])
@pytest.mark.parametrize("code", [code for code, _ in PARSERS])
def test_defaults(code, parse, tmp_path):
    main = script(tmp_path, code, f"reveal_type(vars({parse}))\nreveal_type({real_values(code, '')})")
    ours, real = anfer.check(main)
    assert ours.message == real.message


@pytest.mark.parametrize(("code", "lines"), [*PARSERS, *((code, [line]) for code, line, _ in REQUIRED)])
def test_infer_allows_for_every_command_line(code, lines, tmp_path):
    for words in lines:
        for name, real in real_values(code, words).items():
            main = script(tmp_path, code, f"x = p.parse_args().{name}\ndef f(): return x")
            exact = anfer.spec(repr(real))
            assert includes(anfer.infer(FunctionInFile.read(main, "f", only_types=True).entry_point).result, exact)


def test_infer_does_not_take_a_default(tmp_path):
    main = script(tmp_path, PARSERS[0][0], "args = p.parse_args()\ndef f(): return np.ones(args.batch_size)")
    assert CliRunner().invoke(commands, ["infer", f"{main}:f"]).output == "f64[_]\n"


@pytest.mark.parametrize(("code", "words", "wanted"), REQUIRED)
def test_required(code, words, wanted, tmp_path):
    assert "n" in real_values(code, words)
    (found,) = anfer.check(script(tmp_path, code, "reveal_type(p.parse_args().n)"))
    assert found.message == f"the type is {wanted}"


HEAD = """
        import argparse, sys
        def parse(argv=None):
            p = argparse.ArgumentParser()
            p.add_argument("--dim", type=int, default=2)
            p.add_argument("--rows", type=int, default=5)
            p.add_argument("--origin", type=float, nargs="+", default=[0.0, 0.0])
            p.add_argument("--loss", choices=["l1", "l2"], default="l1")
            p.add_argument("--bias", action="store_true")
            return p.parse_args(argv)
"""
# A script, and a command line that it fails or gets through with.
SCRIPTS = {
    "the defaults fail": (HEAD + """
        args = parse(sys.argv[1:])
        print(args, vars(args))
        np.ones((args.rows, args.dim)) @ np.ones(args.rows)  # ! shape
    """, ""),
    "refused by the script": ("""
        import argparse
        p = argparse.ArgumentParser()
        p.add_argument("--dim", type=int, default=2)
        p.add_argument("--height", action="store_true")
        p.add_argument("--time", action="store_true")
        args = p.parse_args()
        if args.height and args.dim < 3:
            p.error("--height needs three dimensions")
        if args.time and args.dim < 4:
            p.exit(1, "--time needs four")
        x = np.zeros(args.dim)
        print(x[2] if args.height else 0, x[3] if args.time else 0)
    """, "--dim 4 --height --time"),
    "as keywords": (HEAD + """
        def train(dim, rows, **others):
            return np.ones(dim) + np.ones(rows)  # ! broadcast
        train(**vars(parse()))
    """, ""),
    "beside what is unknown": ("""
        import argparse, os, pathlib, sys
        p = argparse.ArgumentParser("tool", formatter_class=argparse.RawTextHelpFormatter)
        p.add_argument("--out", type=pathlib.Path, default=pathlib.Path("runs"))
        p.add_argument("--log", type=argparse.FileType("w"), default=sys.stdout)
        p.add_argument("--home", default=os.environ.get("HOME"), choices=sorted(os.environ))
        p.add_argument("--gpu", type=int, default=os.cpu_count(), choices=[0, 1])
        p.add_argument("--n", type=int, default=3)
        p.parse_args()._get_kwargs(), "n" in p.parse_args()
        np.ones(p.parse_args().n) + np.ones(2)  # ! broadcast
    """, ""),
    "logged and saved": (HEAD + """
        import json, logging, pprint
        logger = logging.getLogger(__name__)
        logger.setLevel(logging.INFO)
        args = parse()
        logging.info(args), logger.warning("with %s", args, exc_info=False), pprint.pprint(vars(args), width=30)
        json.dump(vars(args), sys.stdout, indent=2), json.dumps(args.__dict__), pprint.pformat(args)
        np.ones(args.dim) + np.ones(args.rows)  # ! broadcast
    """, ""),
    "a misspelt option": (HEAD + "        parse().row  # ! attribute", ""),
    "a branch for another size": (HEAD + """
        args = parse()
        x = np.ones((args.rows, args.dim))
        if args.dim == 3:
            x @ np.eye(3) + np.array(args.origin)
            x[:, 2]
        else:
            x + np.array(args.origin)
    """, "--dim 3 --origin 0 0 0"),
    "which fails": (HEAD + """
        args = parse()
        x = np.ones((args.rows, args.dim))
        if args.dim == 3:
            x.T @ np.eye(3)  # ! shape
    """, "--dim 3"),
    "a flag and a choice": (HEAD + """
        def loss(x, kind, bias):
            if bias:
                x = x + np.ones(len(x))  # ! broadcast
            if kind == "l2":
                return x @ x  # ! shape
        args = parse()
        loss(np.ones((args.rows, args.dim)), args.loss, args.bias)
    """, "--bias"),
    "any other branch": (HEAD + """
        if parse().rows > 100:
            np.ones(2) + np.ones(3)  # ! broadcast
    """, "--rows 200"),
    "a function for another value": (HEAD + """
        DIM = parse().dim
        def solid():
            return np.eye(3) @ np.ones(DIM)
        if DIM > 2:
            solid()
    """, "--dim 3"),
    "a main that nothing calls": (HEAD + """
        def main():
            args = parse()
            np.ones(args.dim) + np.ones(args.rows)  # ! broadcast
        getattr(sys.modules[__name__], "ma" + "in".lower())()
    """, ""),
    "parsed on import": ("""
        from settings import args, DIM
        if DIM == 3:
            np.eye(3) @ np.ones(DIM)
        if args.bias:
            np.ones(DIM) + np.ones(args.rows)  # ! broadcast
        --- settings.py""" + HEAD + """
        args = parse()
        DIM = args.dim
    """, "--bias"),
    "a list of its own": (HEAD + "        np.ones(parse(['--dim', '3']).dim) + np.ones(3)", ""),
    "sys.argv is set": (HEAD + "        sys.argv += ['--dim', '3']\n        np.ones(parse().dim) + np.ones(3)", ""),
    "the script changes an option": (HEAD + """
        args = parse()
        args.dim = 3
        vars(args).update(rows=3)
        np.ones(args.dim) + np.ones(args.rows)
    """, ""),
    "commands": ("""
        import argparse
        def fit(args):
            np.ones(args.steps) + np.ones(4)
        def show(args):
            if args.wide:
                np.ones(args.columns) + np.ones(4)  # ! broadcast
        p = argparse.ArgumentParser()
        commands = p.add_subparsers()
        one = commands.add_parser("fit", help="fit it")
        one.add_argument("--steps", type=int, default=4)
        one.set_defaults(run=fit)
        two = commands.add_parser("show")
        two.add_argument("--columns", type=int, default=3)
        two.add_argument("--wide", action="store_true")
        two.set_defaults(run=show)
        args = p.parse_args()
        args.run(args)
    """, "show --wide"),
    "an action of its own that does not run": ("""
        import argparse
        class Double(argparse.Action):
            def __init__(self, option_strings, dest, default, **options):
                super().__init__(option_strings, dest, default=2 * default, **options)
            def __call__(self, parser, namespace, value, flag):
                namespace.a = 3
        p = argparse.ArgumentParser()
        p.add_argument("--a", default=2, action=Double)
        args = p.parse_args()
        np.ones(args.a) + np.ones(4)
        np.ones(args.a) + np.ones(2)  # ! broadcast
    """, ""),
    "an action of its own, and a required group": ("""
        import argparse
        class Both(argparse.Action):
            def __call__(self, parser, namespace, value, flag):
                namespace.a = namespace.b = 3
        p = argparse.ArgumentParser()
        p.add_argument("--a", default=2)
        p.add_argument("both", action=Both)
        np.ones(p.parse_args().a) + np.ones(3)
        q = argparse.ArgumentParser()
        group = q.add_mutually_exclusive_group(required=True)
        group.add_argument("--x", type=int)
        group.add_argument("--y", type=int)
        def later():
            q.parse_args().x + 1
    """, "x"),
}  # fmt: skip


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name, tmp_path):
    text, words = SCRIPTS[name]
    main = write(tmp_path, text)
    done = subprocess.run([sys.executable, "-B", main, *words.split()], capture_output=True, text=True)
    lines = re.findall(r'main.py", line (\d+)', done.stderr)[-1:]
    assert bool(done.returncode) == bool(marked(tmp_path))
    assert {int(line) for line in lines} <= {line for _, line, _ in marked(tmp_path)}
    assert reported(tmp_path) == marked(tmp_path)


def test_an_error_tells_its_command_line(tmp_path):
    (error,) = anfer.check(write(tmp_path, SCRIPTS["which fails"][0]))
    assert error.notes[-1] == "with --dim 3 on the command line"


def test_many_options(tmp_path):
    code = "\n".join(f"p.add_argument('--n{i}', type=int, default={i})" for i in range(150))
    main = script(tmp_path, code, "a = p.parse_args()\nnp.ones(a.n3) + np.ones(a.n149)  # ! broadcast")
    assert reported(main) == marked(tmp_path)
