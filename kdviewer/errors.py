"""The error that users are meant to read."""


class InputError(ValueError):
    """A file, array or value cannot be used. The message names the cause in plain words."""


# What a user's input or machine can cause. Anything else is a bug.
USERS_ERRORS = (InputError, OSError, MemoryError)


def message_for(error: BaseException) -> str:
    """What to tell the user, without Python's error numbers."""
    if isinstance(error, MemoryError):
        return "There is not enough memory for these settings."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def root_cause(error: BaseException) -> BaseException:
    return root_cause(error.__cause__) if error.__cause__ else error
