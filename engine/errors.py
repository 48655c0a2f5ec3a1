"""The errors that reach users as a message, never as a traceback."""


class UserError(Exception):
    """Something that the user can mend. The message names the cause and the next step."""
