"""Opens the window. Qt is imported only once its libraries are known to be there."""

import ctypes
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from engine.language import _

# Each library that Qt's wheel links to, with its package in Debian and Ubuntu.
ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
FOR_X11 = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}


def obstacle() -> str:
    """What to do before the window can open, if anything."""
    if sys.platform != "linux":
        return ""
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        return _("There is no display to open the window on. To work without one, see: neuroblocks --help")
    needed = ALWAYS | FOR_X11 if platform == "xcb" else ALWAYS
    missing = {library: package for library, package in needed.items() if not _loads(library)}
    if not missing:
        return ""
    return _(
        "The window needs system libraries that are not installed: {libraries}.\n"
        "On Debian or Ubuntu, install them with:\n\n    sudo apt install {packages}"
    ).format(libraries=", ".join(missing), packages=" ".join(missing.values()))


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def open_window(arguments: Sequence[str]) -> int:
    if sys.stderr is None:  # Started without a console, on Windows. Libraries still expect to be able to print.
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    if reason := obstacle():
        print(reason, file=sys.stderr)
        return 1
    gc.disable()  # Importing makes many objects and no garbage. `Application` collects from then on.
    from designer.window.application import Application

    application = Application()
    application.open_window([Path(argument) for argument in arguments])
    return application.exec()
