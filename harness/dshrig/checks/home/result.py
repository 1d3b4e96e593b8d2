from dshrig.trial.observation import Origin

NAME = "settings"


class Section(Origin, frozen=True, kw_only=True):
    """One of settings.yaml. Its origin is whoever reads it."""

    name: str
    # The keys whose values are in force.
    kept: tuple[str, ...]
    # Those that would have the same value without the file.
    defaults: tuple[str, ...]
    # Whether the host has settings of this name.
    exists: bool
