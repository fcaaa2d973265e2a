"""The one exception for bad input."""


class LakepressError(ValueError):
    """Input that was refused. Whatever refused it is unchanged, and can be used again."""

    code: str
    """The kind of fault, such as `invalid_value` or `unknown_setting`."""
    path: str
    """The field, such as `partitions[3].scores.max`. Empty for the whole input."""
    message: str
    """What is wrong, with the offending value."""
    position: tuple[int, int] | None
    """The line and column, from 1, if the input was JSON text."""

    def __init__(
        self, code: str, path: str, message: str, position: tuple[int, int] | None = None
    ) -> None:
        super().__init__(code, path, message, position)
        self.code, self.path, self.message, self.position = code, path, message, position

    def __str__(self) -> str:
        place = self.position and "line {}, column {}".format(*self.position)
        return ": ".join(part for part in (place, self.path, self.message) if part)
