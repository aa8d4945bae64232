"""The names in a folder of data."""

import glob
import os

from anfer import disk, limits
from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import Const, Items, Many, Value
from anfer.analysis.reporting.faults import Unknown
from anfer.frontend.data.access import Access
from anfer.frontend.data.uses import is_sorted_at_once
from anfer.frontend.static.path_values import is_certain


def listing(context: RuleContext, folder: str | None, pattern: str | None, hidden: bool = False) -> Value:
    """What `glob` gives for a pattern in the folder, or with no pattern what `os.listdir` does."""
    access = None if folder is None else Access.of(context)
    if not access or folder is None or (pattern is not None and (glob.has_magic(folder) or os.sep in pattern)):
        raise Unknown("the folder is not known")
    places = access.places(folder or os.curdir, disk.is_dir)
    if len(places) != 1 or access.may_be_written(None):
        raise Unknown("the folder is not there, or may change first")
    disk.note_listed(places[0])
    names = sorted(glob.glob(pattern or "*", root_dir=places[0], include_hidden=hidden or pattern is None))
    if not 0 < len(names) <= limits.LISTED_FILES:  # an empty folder has yet to be filled
        raise Unknown("the folder is empty or too large")
    if pattern is not None and not (hidden or is_certain(folder)):
        raise Unknown("the names start with the current folder")
    items = tuple(Const(name if pattern is None else os.path.join(folder, name)) for name in names)
    # The order depends on the file system.
    return Items(list, items) if is_sorted_at_once(access) else Many(list, join_all(items), len(items))
