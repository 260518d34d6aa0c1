"""How long-running work reports to whoever shows it."""

from provision.core.remedies import NextStep


class Progress:
    """The base class shows nothing."""

    wants_bytes = False

    def step(self, text: str) -> None:
        """A new stage of the work begins."""

    def detail(self, text: str) -> None:
        """One item of a list that belongs to the last step."""

    def note(self, text: str, *steps: NextStep | str) -> None:
        """Something that the user should know, and any commands that they may want to run."""

    def transfer(self, name: str, done: int, total: int | None) -> None:
        """A download began or advanced."""

    def transferred(self, name: str) -> None:
        """A download ended."""


SILENT = Progress()
