"""What SARIF and GitHub require of their input."""

import json
import re

import pytest

import anfer
from anfer.checking.codes import CODES
from anfer.checking.formats import as_github, as_json, as_sarif


def found_in(folder, name, text):
    (folder / name).write_text(text)
    return anfer.check(folder / name)


@pytest.mark.parametrize(
    "text", ["x = (1,\n", "  x = 1", "if x:\n", "x = '''a\n", "x = 1\0", "a = 1 \\", "f'{a b}'", "\n\n0777"]
)
@pytest.mark.parametrize("name", ["a.py", "a.ipynb", "a.ir"])
def test_no_region_ends_before_it_starts(name, text, tmp_path):
    cells = [{"cell_type": "code", "source": "1\n" + text}]
    found = found_in(tmp_path, name, json.dumps({"cells": cells}) if name == "a.ipynb" else text)
    region = json.loads(as_sarif(found))["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]
    assert (1, 1) <= (region["startLine"], region["startColumn"]) <= (region["endLine"], region["endColumn"])
    fields = {key: int(value) for key, value in re.findall(r",(\w+)=(\d+)", as_github(found))}
    assert 1 <= fields["line"] <= fields["endLine"] and fields.get("col", 0) <= fields.get("endColumn", 0)
    entry = json.loads(as_json(found))[0]
    assert (entry["line"], entry["column"]) <= (entry["end_line"], entry["end_column"])


def test_sarif(tmp_path):
    (error,) = found = found_in(tmp_path, "a.py", "{'a': 1}['{0}']")
    log = json.loads(as_sarif(found))
    (run,) = log["runs"]
    assert "{0}" in error.message and run["results"][0]["message"]["text"].format().startswith(error.message)
    assert log["$schema"].endswith("sarif-2.1.0.json")
    rules = run["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in rules] == list(CODES)
    assert all(rule[part]["text"] for rule in rules for part in ("shortDescription", "fullDescription", "help"))
