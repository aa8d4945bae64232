"""Searching the text of whole files for signs of rare code."""

import re


class Clues:
    """Alternatives that are searched for one by one.

    `re` skips quickly to the plain text with which a pattern starts, but tries an alternation at every character.
    So each pattern starts with plain text, and looks behind only after that.
    """

    def __init__(self, *patterns: str) -> None:
        self.patterns = patterns  # `re` compiles each when it is first needed

    def search(self, text: str) -> bool:
        return any(re.search(pattern, text) for pattern in self.patterns)


def word(text: str) -> str:
    """A pattern for the text at the start of a word."""
    return rf"{text}(?<!\w{text})"
