"""How long-running work reports to whoever shows it."""


class Progress:
    """The base class shows nothing."""

    wants_bytes = False

    def step(self, text: str) -> None:
        """A new stage of the work begins."""

    def note(self, text: str) -> None:
        """Something that the user should know happened on the way."""

    def transfer(self, name: str, done: int, total: int | None) -> None:
        """A download began or advanced."""

    def transferred(self, name: str) -> None:
        """A download ended."""
