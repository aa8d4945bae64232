"""The name of an attribute or a method is an argument of an op, and still shows wherever a user looks."""

import types

import numpy as np
import pytest

import anfer
from anfer.ir.primitive import BY_KEY

UNKNOWN = anfer.spec("Any")


class Box:
    def __init__(self, content):
        self.content = content


def uses_members(box, unknown):
    box.content = box.content + 1
    unknown.label = box.content
    del unknown.spare
    return unknown.label, unknown.describe(1, loud=True)


def test_a_new_name_declares_no_primitive():
    anfer.infer(lambda x: x.first_name, UNKNOWN)
    before = set(BY_KEY)
    anfer.infer(lambda x: x.second_name.third_name(), UNKNOWN)
    assert set(BY_KEY) == before


def test_counts_name_what_is_not_resolved():
    counts = anfer.specialize(uses_members, Box(1.0), UNKNOWN).counts()
    assert [counts[name] for name in ("getattr", "setattr", "delattr", "label", "describe")] == [2, 2, 1, 1, 1]


def test_text_shows_the_name_after_the_op():
    text = str(anfer.specialize(uses_members, Box(1.0), UNKNOWN))
    for shown in ("field.content(", "set_field.content(", "delete_attribute.spare(", "method.describe("):
        assert shown in text


@pytest.mark.parametrize("name", ["plain", "class", "two words", "\N{LATIN SMALL LIGATURE FI}t"])
def test_any_name_survives_text(name):
    program = anfer.parse_ir(str(anfer.specialize(lambda x: getattr(x, name), UNKNOWN)))
    assert program(types.SimpleNamespace(**{name: 3})) == 3


def test_a_method_without_a_receiver_is_refused_in_text():
    text = str(anfer.specialize(lambda x: x.describe(loud=x), UNKNOWN))
    with pytest.raises(anfer.AnferError, match="cannot take the operands"):
        anfer.parse_ir(text.replace("describe(x, ", "describe("))


def test_an_error_does_not_list_the_name_among_the_operands():
    with pytest.raises(anfer.AnferError) as caught:
        anfer.specialize(lambda x: x.reshape(5), np.ones(3))
    assert caught.value.diagnostics[0].notes[0] == "operands: x: f64[3], 5"
