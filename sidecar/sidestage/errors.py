"""The one error that agents and users are meant to read."""

from typing import Any


class Refusal(Exception):
    """Nothing was changed. The message names the cause and the next step.

    `code` is stable, so that programs can branch on it. `details` join the error object.
    """

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details
