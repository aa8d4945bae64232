"""A function named by its file, as the subject of an analysis."""

import difflib
from pathlib import Path

from anfer.analysis.core_rules import load_slot
from anfer.analysis.engine import Engine, drive, working
from anfer.analysis.faults import Fault
from anfer.analysis.values import ANY
from anfer.checking.settings import settings_for
from anfer.frontend.live import LiveWorld
from anfer.frontend.projects import Project, quietly
from anfer.frontend.unimported import SourceModule
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Constant
from anfer.ops.python.attributes import attribute
from anfer.subjects import Subject


def named_function(path: Path, name: str) -> Subject:
    if not path.is_file():
        raise refusal("usage", f"{path} is {'a folder, not a file' if path.is_dir() else 'not there'}")
    project = Project(settings_for(path).search_path, lenient=False)
    with working(), quietly():
        module = project.module_at(path)
        if module.file.problems:
            raise AnferError(module.file.problems)
        project.run(module)
    first, *rest = name.split(".")

    def callee(engine: Engine) -> Constant:
        project.share(engine)
        node = load_slot(engine, module.slot(first))
        if node is None:
            raise _missing(module, first)
        try:
            for part in rest:
                node = drive(engine.apply(attribute(part), [node]))
        except Fault as fault:
            raise refusal("usage", f"{path} has no {name}: {fault.message}") from None
        if node.type is ANY:
            raise _unknown(module, name)
        return node  # type: ignore[return-value]

    return Subject(rest[-1] if rest else first, project, callee, LiveWorld())


def _missing(module: SourceModule, name: str) -> AnferError:
    if name in module.counts:
        return refusal("usage", f"{module.file.path} does not define {name} when it is imported")
    close = difflib.get_close_matches(name, list(module.counts), 1)
    return refusal("usage", f"{module.file.path} has no {name}" + (f"; did you mean {close[0]}?" if close else ""))


def _unknown(module: SourceModule, name: str) -> AnferError:
    if errors := [each for each in module.errors if each.severity == "error"]:
        return AnferError(errors)
    cause = "it comes from a decorator, a base class or a library that anfer does not model, or it is rebound"
    return refusal("usage", f"the source of {module.file.path} does not tell what {name} is: {cause}")
