"""The manual's window: the Markdown pages of docs/, in the window's language where they are translated."""

import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImage,
    QKeySequence,
    QPainter,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from designer.look.theme import HUGE, LARGE, MEDIUM, SMALL, TINY, colours, theme
from designer.widgets.buttons import action, tool_button
from designer.widgets.labels import label, named
from designer.widgets.layouts import column, row
from engine.home import RESOURCES
from engine.language import N_, _, current_language

_INSTALLED = RESOURCES.with_name("neuroblocks_docs")
FOLDER = _INSTALLED if _INSTALLED.is_dir() else RESOURCES.with_name("docs")
"""A wheel carries docs/ under a name that no other package takes. Translated pages are in a subfolder, such as ru."""

_JOBS = {
    "first-model": N_("A first model"),
    "predicting": N_("Predict a column"),
    "forecasting": N_("Forecast the future"),
    "text": N_("Read text"),
    "photos": N_("Sort photos and sounds"),
    "odd-rows-and-segments": N_("Find odd rows and segments"),
    "canvas": N_("Design a network"),
    "search": N_("Find a better network"),
    "teaching": N_("Learn and teach"),
    "exporting": N_("Hand over a model"),
    "importing": N_("Import a model"),
}
_REFERENCE = {
    "installing": N_("Installing"),
    "window": N_("The window"),
    "tables": N_("Tables"),
    "data": N_("Preparing data"),
    "results": N_("Scores and the verdict"),
    "training": N_("Training settings"),
    "blocks": N_("Blocks"),
    "pretrained": N_("Pretrained networks"),
    "methods": N_("Methods"),
    "performance": N_("Speed and accuracy"),
    "command-line": N_("Command line"),
    "python": N_("Python"),
    "export-code": N_("Exports in your own code"),
    "files": N_("File formats"),
}
PAGES = _JOBS | _REFERENCE
"""Titles by file name, in the order of the contents."""
_ROWS = [*_JOBS, None, *_REFERENCE]
"""The page of each row of the contents. None is the heading between the two parts."""
_LIST_WIDTH, _WIDEST_PICTURE = 240, 900


def page_path(name: str) -> Path:
    translated = FOLDER / current_language() / f"{name}.md"
    return translated if translated.is_file() else FOLDER / f"{name}.md"


def anchor_of(heading: str) -> str:
    """As GitHub names a heading in links, so that one link serves there and here."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


class PageView(QTextBrowser):
    """Qt reads the Markdown, but gives headings no anchors, text no spacing and pictures no limit of width."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(_("Page of the manual"))
        self.anchorClicked.connect(self._follow)
        theme.changed.connect(self._restyle)

    def doSetSource(self, url: QUrl | str, /, type: QTextDocument.ResourceType | None = None) -> None:
        """Back and Forward come through here too."""
        super().doSetSource(url, QTextDocument.ResourceType.MarkdownResource)
        self._restyle()
        if anchor := QUrl(url).fragment():
            self.scrollToAnchor(anchor)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_pictures()

    def _follow(self, link: QUrl) -> None:
        address = self.source().resolved(link)
        if address.isLocalFile():
            self.setSource(address)
        else:
            QDesktopServices.openUrl(address)

    def _restyle(self) -> None:
        document = self.document()
        editing = QTextCursor(document)
        editing.beginEditBlock()
        document.setDocumentMargin(HUGE)
        for block in _blocks(document):
            _space(block)
        for cursor, look in _pieces(document):
            if look.anchorHref():
                look.setForeground(QColor(colours().accent))
            if look.fontFixedPitch():
                look.setFontPointSize(self.font().pointSizeF())
                look.setBackground(QColor(colours().hover))
            cursor.setCharFormat(look)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _rule(frame)
        editing.endEditBlock()
        self._fit_pictures()

    def _fit_pictures(self) -> None:
        """They are scaled here, since Qt's own scaling makes the text in a screenshot jagged."""
        document, ratio = self.document(), self.devicePixelRatioF()
        room = max(min(self.viewport().width() - 2 * HUGE - LARGE, _WIDEST_PICTURE), 1)
        for cursor, look in _pieces(document):
            if look.isImageFormat():
                shown = look.toImageFormat()
                address = self.source().resolved(QUrl(shown.name()))
                picture = QImage(address.toLocalFile())
                shown.setWidth(min(picture.width(), room))
                scaled = picture.scaledToWidth(round(shown.width() * ratio), Qt.TransformationMode.SmoothTransformation)
                document.addResource(QTextDocument.ResourceType.ImageResource, address, _framed(scaled))
                cursor.setCharFormat(shown)


def _framed(picture: QImage) -> QImage:
    """A screenshot has the page's own colours, and would run into it."""
    framed = picture.convertToFormat(QImage.Format.Format_RGB32)
    with QPainter(framed) as painter:
        painter.setPen(QColor(colours().border))
        painter.drawRect(framed.rect().adjusted(0, 0, -1, -1))
    return framed


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    return (document.findBlockByNumber(number) for number in range(document.blockCount()))


def _pieces(document: QTextDocument) -> list[tuple[QTextCursor, QTextCharFormat]]:
    """Each run of one format, selected."""
    pieces = []
    for block in _blocks(document):
        for run in block.textFormats():
            cursor = QTextCursor(block)
            cursor.setPosition(block.position() + run.start)
            cursor.setPosition(cursor.position() + run.length, QTextCursor.MoveMode.KeepAnchor)
            pieces.append((cursor, QTextCharFormat(run.format)))
    return pieces


def _space(block: QTextBlock) -> None:
    cursor, look = QTextCursor(block), block.blockFormat()
    if look.hasProperty(QTextFormat.Property.BlockCodeLanguage):
        look.setBackground(QColor(colours().hover))
        look.setNonBreakableLines(False)
    elif look.headingLevel():
        look.setTopMargin(HUGE if block.position() else 0)
        look.setBottomMargin(SMALL)
        target = QTextCharFormat()
        target.setAnchor(True)
        target.setAnchorNames([anchor_of(block.text())])
        cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
        cursor.mergeCharFormat(target)
    elif not cursor.currentTable():
        gap = TINY if block.textList() else MEDIUM
        look.setTopMargin(gap)
        look.setBottomMargin(gap)
    cursor.setBlockFormat(look)


def _rule(table: QTextTable) -> None:
    look = table.format()
    look.setBorder(1)
    look.setBorderCollapse(True)
    look.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    look.setBorderBrush(QColor(colours().border))
    look.setCellPadding(SMALL)
    look.setTopMargin(SMALL)
    table.setFormat(look)


def _heading(text: str) -> QListWidgetItem:
    item = QListWidgetItem(text)
    item.setFlags(Qt.ItemFlag.NoItemFlags)
    font = item.font()
    font.setBold(True)
    item.setFont(font)
    item.setSizeHint(QSize(0, HUGE + LARGE))
    item.setTextAlignment(Qt.AlignmentFlag.AlignBottom)
    return item


class ManualWindow(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle(_("Neuroblocks manual"))
        self.page = PageView()
        self.contents = named(QListWidget(), _("Contents"))
        self.contents.setFixedWidth(_LIST_WIDTH)
        self.contents.setWordWrap(True)
        self.contents.setSpacing(TINY // 2)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.addItems([_(title) for title in PAGES.values()])
        self.contents.insertItem(_ROWS.index(None), _heading(_("Reference")))
        self.back = tool_button("mdi6.arrow-left", _("Back"), self.page.backward)
        self.forward = tool_button("mdi6.arrow-right", _("Forward"), self.page.forward)
        self.addAction(action(self, _("Back"), self.page.backward, shortcut=QKeySequence.StandardKey.Back))
        self.untranslated = label(_("This page has not been translated yet."), "muted")
        reading = column(row(self.back, self.forward, self.untranslated, None), self.page, grow=self.page)
        self.setLayout(row(self.contents, reading, gap=MEDIUM, margin=MEDIUM, grow=reading))
        self.page.backwardAvailable.connect(self.back.setEnabled)
        self.page.forwardAvailable.connect(self.forward.setEnabled)
        self.page.sourceChanged.connect(self._mark_page)
        self.contents.currentRowChanged.connect(self._open_page)
        self.contents.setCurrentRow(0)
        self.resize(parent.size().boundedTo(self.screen().availableSize()) * 0.85)

    def _open_page(self, index: int) -> None:
        if index >= 0 and (name := _ROWS[index]) and name != Path(self.page.source().path()).stem:
            self.page.setSource(QUrl.fromLocalFile(page_path(name)))

    def _mark_page(self, address: QUrl) -> None:
        path = Path(address.path())
        self.contents.setCurrentRow(_ROWS.index(path.stem) if path.stem in PAGES else -1)
        self.untranslated.setVisible(current_language() not in ("en", path.parent.name))
