"""Opens the window. Qt is imported only once its libraries are known to be there."""

import sys
from collections.abc import Sequence
from pathlib import Path

from designer.window import libraries


def open_window(arguments: Sequence[str]) -> int:
    if obstacle := libraries.obstacle():
        print(obstacle, file=sys.stderr)
        return 1
    from designer.window.application import Application

    application = Application()
    application.open_window([Path(argument) for argument in arguments])
    return application.exec()
