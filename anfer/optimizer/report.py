"""What a run of the optimizer did."""

from attrs import Factory, define

FIXED_POINT = "nothing more applies"


@define
class Tally:
    count: int = 0  # rewrites of a rule, or runs of a pass that changed something
    attempts: int = 0
    seconds: float = 0.0


@define(repr=False)
class Report:
    rules: dict[str, Tally] = Factory(dict)
    passes: dict[str, Tally] = Factory(dict)
    stopped: str = FIXED_POINT

    @property
    def rewrites(self) -> int:
        return sum(tally.count for tally in self.rules.values())

    def __repr__(self) -> str:
        tables = [("pass", "changes", "runs", self.passes), ("rule", "rewrites", "attempts", self.rules)]
        width = max(map(len, ["pass", *self.passes, *self.rules]))
        lines = []
        for kind, counted, tried, tallies in tables:
            if tallies:
                lines.append(f"{kind:{width}}  {counted:>8}  {tried:>8}  {'ms':>8}")
                for name, tally in tallies.items():
                    lines.append(f"{name:{width}}  {tally.count:8}  {tally.attempts:8}  {tally.seconds * 1e3:8.2f}")
        return "\n".join([*lines, f"stopped: {self.stopped}"])
