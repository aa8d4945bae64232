"""`glob`, for the names of data files."""

import os

from anfer import kit
from anfer.frontend.data.readers import path_in

library = kit.Library("glob")


@kit.intrinsic
def glob(context: kit.RuleContext, *args: kit.Value, **named: kit.Value) -> kit.Value:
    from anfer.frontend.data.listings import listing

    whole = path_in(context, args[0]) if len(args) == 1 and not named else None
    folder, pattern = os.path.split(whole) if whole else (None, "")
    return listing(context, folder, pattern)


library.members["glob"] = glob
