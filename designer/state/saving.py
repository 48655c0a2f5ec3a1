"""Writes a file that is made from the document, off the GUI thread and never over its data."""

from collections.abc import Callable
from pathlib import Path

from designer.state.document import Document
from engine.files import refuse_overwriting
from engine.language import _
from engine.progress import Report


def save_file(
    document: Document,
    path: Path,
    write: Callable[[Report], object],
    *,
    title: str = "",
    saved: str = "",
    cancellable: bool = False,
) -> None:
    """The status line shows `title`, then `saved`. Unless it is `cancellable`, closing the window waits for it."""
    data = document.data.files
    title = title or _("Saving {name}…").format(name=path.name)
    saved = saved or _("Saved {name}.").format(name=path.name)

    def work(report: Report) -> None:
        refuse_overwriting(path, *data)
        write(report)

    document.jobs.start(title, work, lambda _nothing: document.tell(saved), must_finish=not cancellable)
