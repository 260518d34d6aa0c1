"""The limits that a solve puts on packages, beyond what their metadata states."""

from dataclasses import dataclass, field
from datetime import date


@dataclass
class Cutoffs:
    """A date is the last day of upload that counts. None is no limit."""

    default: date | None = None
    by_name: dict[str, date | None] = field(default_factory=dict)
    # Later dates that packages turned out to need. They win over the others.
    raised: dict[str, date | None] = field(default_factory=dict)
    # Upper bounds on versions, such as "<4.48".
    bounds: dict[str, str] = field(default_factory=dict)
    # The packages whose index gives no upload times.
    undated: set[str] = field(default_factory=set)

    def of(self, name: str) -> date | None:
        day = None if name in self.undated else self.by_name.get(name, self.default)
        later = self.raised.get(name, day)
        return max(day, later) if day and later else None

    def exceptions(self) -> dict[str, date | None]:
        return {name: self.of(name) for name in sorted({*self.by_name, *self.raised, *self.undated})}

    def postpone(self, name: str, day: date | None) -> bool:
        """Returns whether that admits anything new."""
        before = self.of(name)
        if before is None or (day and day <= before):
            return False
        self.raised[name] = day
        return True
