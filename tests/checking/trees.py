"""Small projects written as one text. `--- name` starts a file, and `# ! code` marks what is reported on a line."""

import re
import runpy
import sys
import textwrap
import traceback
from pathlib import Path

import anfer


def write(folder: Path, text: str) -> Path:
    """Gives the main file, which is the text before the first name. It starts by importing NumPy."""
    main, *rest = re.split(r"^--- (.+)\n", textwrap.dedent(text).lstrip("\n"), flags=re.MULTILINE)
    for name, body in [("main.py", main), *zip(rest[::2], rest[1::2])]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(("import numpy as np\n" if name.endswith(".py") else "") + body)
    return folder / "main.py"


def marked(folder: Path) -> set[tuple[str, int, str]]:
    lines = ((path, *entry) for path in folder.rglob("*.py") for entry in enumerate(path.read_text().split("\n"), 1))
    return {(path.name, number, code) for path, number, line in lines for code in re.findall(r"# ! ([\w-]+)", line)}


def reported(path: Path, **options) -> set[tuple[str, int, str]]:
    return {(Path(found.file).name, found.line, found.code) for found in anfer.check(path, **options)}


def failing_line(main: Path) -> tuple[str, int] | None:
    """Where Python itself stops, if it does."""
    folder = str(main.parent)
    sys.path.insert(0, folder)
    before = set(sys.modules)
    try:
        runpy.run_path(str(main), run_name="__main__")
    except Exception as error:
        frame = [each for each in traceback.extract_tb(error.__traceback__) if each.filename.startswith(folder)][-1]
        return Path(frame.filename).name, frame.lineno
    finally:
        sys.path.remove(folder)
        for name in set(sys.modules) - before:
            if folder in repr(sys.modules[name]):
                del sys.modules[name]
    return None


def assert_agrees_with_python(folder: Path, text: str) -> None:
    """`check` reports exactly what is marked, and Python fails at one of those lines or not at all."""
    main = write(folder, text)
    wanted = marked(folder)
    assert reported(main) == wanted
    assert failing_line(main) in ({(name, line) for name, line, _ in wanted} or {None})


def marked_lines(path: Path) -> set[int]:
    return {number for number, line in enumerate(path.read_text().splitlines(), 1) if line.endswith("# raises")}
