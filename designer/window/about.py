"""The About box, with credits."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLabel, QTextBrowser, QWidget

from designer.look.style import application_icon
from designer.look.theme import HUGE, LARGE, TINY
from designer.widgets.buttons import button
from designer.widgets.labels import label, named
from designer.widgets.layouts import column, row
from engine import samples
from engine.language import _

LIBRARIES = (
    "Qt for Python (LGPL 3), pyqtgraph, QtAwesome, NumPy, Numba, soundfile, Polars, CleverCSV, chardet, "
    "python-calamine, Pillow, msgspec, safetensors, ONNX, h5py, XlsxWriter, Jinja, Optuna, Rich, "
    "huggingface_hub, tokenizers"
)


def version() -> str:
    from importlib import metadata

    return metadata.version("neuroblocks")


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(_("About Neuroblocks"))
        logo = QLabel()
        logo.setPixmap(application_icon().pixmap(64))
        purpose = label(_("Design a neural network from blocks, train it on your table, and take the model anywhere."))
        heading = column(None, label(f"Neuroblocks {version()}", "title"), purpose, None, gap=TINY)
        self.credits = named(QTextBrowser(openExternalLinks=True), _("Credits"))
        paragraphs = (
            _("Built with {libraries}.").format(libraries=LIBRARIES),
            _("The icons are Material Design Icons by Pictogrammers (Apache 2.0)."),
            "### " + _("Where the samples come from"),
            (samples.FOLDER / "CREDITS.md").read_text(encoding="utf-8").partition("\n")[2],
        )
        self.credits.setMarkdown("\n\n".join(paragraphs))
        close = row(None, button(_("Close"), self.close, primary=True))
        top = row(logo, heading, gap=LARGE, grow=heading)
        self.setLayout(column(top, self.credits, close, gap=LARGE, margin=HUGE, grow=self.credits))
        self.resize(720, 520)
