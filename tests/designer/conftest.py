from tests.support.window import document, dressed, files, open_window, private_home, window  # noqa: F401
