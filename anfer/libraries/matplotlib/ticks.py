"""How many ticks an axis has when its labels are set.

Much can move ticks: pyplot, an Axes that shares the axis, or any library that draws on the current Axes. So their
number is known only where the user's lines show that nothing of the kind has come since they were set.
"""

import re

from anfer import kit

_RECEIVER = re.compile(r"(\s*[\w.]+(?:\[[\w, ]+\])*)\.set_[xy]ticklabels\(")
_KEEP_TICKS = r"title|[xy]label|[xy]lim|[xy]ticks|[xy]ticklabels"


@kit.intrinsic
def just_set(context: kit.RuleContext, axis: kit.Const, counts: kit.Value) -> kit.Value:
    """`counts` has the number from each call that may have set the ticks. An Axes of a grid stands for them all."""
    span = kit.users_span(context)
    receiver = _RECEIVER.match(span.source.line(span.line))
    for number in range(span.line - 1, 0, -1) if receiver else ():
        line = span.source.line(number)
        if not line.partition("#")[0].strip():
            continue
        call = receiver and re.match(rf"{re.escape(receiver[1])}\.set_({_KEEP_TICKS})\(", line)
        if not call or "minor" in line or ";" in line:
            break
        if call[1] == f"{axis.value}ticks":
            known = [each for each in kit.members(counts) if each is not kit.NONE]
            return known[0] if len(known) == 1 else kit.NONE
    return kit.NONE
