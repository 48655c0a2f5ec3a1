from tests.support.window import document, dressed, files, private_home  # noqa: F401
