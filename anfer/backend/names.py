"""Making names that differ from one another."""

from collections import Counter
from collections.abc import Container, Iterable


class NameSupply:
    """`temporary` is the stem for values with no name of their own. It is numbered as `t1`, and others as `x_1`."""

    def __init__(self, used: Iterable[str] = (), temporary: str = "") -> None:
        self.used, self.temporary = set(used), temporary
        self._serials = Counter[str]()

    def numbered(self, stem: str, serial: int) -> str:
        return f"{stem}{serial}" if stem == self.temporary else f"{stem.rstrip('_')}_{serial}"

    def fresh(self, stem: str, reserved: Container[str] = (), avoided: Container[str] = ()) -> str:
        """The stem itself if it is free, and otherwise its next numbered form that is."""
        name = stem
        while name in self.used or name in reserved or name in avoided:
            self._serials[stem] += 1
            name = self.numbered(stem, self._serials[stem])
        self.used.add(name)
        return name
