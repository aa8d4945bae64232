"""The Python cells of a Jupyter notebook."""

import json
import re
from pathlib import Path
from typing import Any

from attrs import Factory, define

from anfer.ir.source import Source

# IPython's own functions, and its history of inputs, outputs and folders.
GIVEN_NAMES = re.compile(r"display|get_ipython|exit|quit|In|Out|_{1,3}|_i{1,3}|_i?\d+|_[iod]h|_exit_code")
_KERNELS_OF_OTHER_LANGUAGES = re.compile(r"ir\d*$|julia|bash$|octave$|matlab$")


@define(eq=False, repr=False, kw_only=True)
class NotebookCell(Source):
    notebook: list["NotebookCell"]  # all the Python cells, this one included
    is_meant_to_raise: bool = False
    python_version: str = ""  # of the kernel that last ran it
    code: list[str] = Factory(list)  # its pieces of Python, each on the lines that it has in the cell


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def notebook_text(path: Path) -> str:
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data))


def cells_of(path: Path) -> list[NotebookCell]:
    """All cells count towards the numbers, from 1. Raises `ValueError` if the file is not a notebook."""
    cells: list[NotebookCell] = []
    try:
        notebook = json.loads(notebook_text(path))
        if not _is_in_python(notebook):
            return []
        version = str(_metadata(notebook, "language_info", "version") or "")
        for number, cell in enumerate(notebook["cells"], 1):
            if cell["cell_type"] == "code" and _is_in_python(cell):
                text = re.sub(r"\r\n?", "\n", "".join(cell["source"])).encode(errors="replace").decode()
                raises = "raises-exception" in (_metadata(cell, "tags") or ())
                cells.append(
                    NotebookCell(
                        str(path), text, number, notebook=cells, is_meant_to_raise=raises, python_version=version
                    )
                )
    except KeyError as error:
        raise ValueError(f"it has no {error}") from None
    except (TypeError, AttributeError, RecursionError) as error:
        raise ValueError(error) from None
    return cells


def _metadata(holder: Any, *keys: str) -> Any:
    for key in ("metadata", *keys):
        holder = (holder or {}).get(key)
    return holder


def _is_in_python(holder: Any) -> bool:
    """A notebook names its language in Jupyter's way, and a single cell in that of an editor."""
    places = [
        ("language_info", "name"),
        ("kernelspec", "language"),
        ("vscode", "languageId"),
        ("dotnet_interactive", "language"),
    ]
    if languages := [str(name).lower() for place in places if (name := _metadata(holder, *place))]:
        return all("python" in language for language in languages)
    return not _KERNELS_OF_OTHER_LANGUAGES.match(str(_metadata(holder, "kernelspec", "name")))
