"""Failures that a user can act on. Each message names the cause and the remedy."""


class DshrigError(Exception):
    """Shown as a sentence, never as a traceback."""

    exit_code: int


class InputError(DshrigError):
    """Something the user named or wrote is wrong."""

    exit_code = 2


class Unavailable(DshrigError):
    """Something needed could not be fetched or run, so nothing can be said about what depends on it."""

    exit_code = 3
