"""The error that users see."""


class UserError(Exception):
    """A fault that the user can put right. Its message is one line that names the cause."""
