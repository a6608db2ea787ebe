"""User-facing errors, which the command line shows without a traceback."""


class FactmillError(Exception):
    """An operation failed."""

    exit_status = 1


class InputError(FactmillError):
    """A file, a setting or an argument is invalid."""

    exit_status = 2


class BusyError(FactmillError):
    """Another process is writing to the workspace."""
