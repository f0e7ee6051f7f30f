"""The error that users are meant to read."""


class InputError(ValueError):
    """A file, array or value cannot be used. The message names the cause in plain words."""


def message_for(error: InputError | OSError) -> str:
    """What to tell the user, without Python's error numbers."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
