"""The controls that search, filter and sort a table's rows. The work is a job, so a long table never stalls them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QMenu, QWidget

from designer.document.document import Document
from designer.look.theme import MEDIUM, TINY
from designer.widgets.buttons import action, button, tool_button
from designer.widgets.labels import ElidedLabel, named, tooltip
from designer.widgets.layouts import clear, column, holding, row
from designer.widgets.options import Choice, Options
from engine.arrays import Rows
from engine.data.row_query import Filter, RowFinder, RowQuery, sign_text
from engine.language import _

_TYPING_MILLISECONDS = 200
_SEARCH_WIDTH, _CHIP_WIDTH = 150, 200


class FilterForm(QFrame):
    """A pop-up for one condition."""

    def __init__(self, parent: QWidget, finder: RowFinder, name: str, add: Callable[[Filter], object]) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "card")
        self._finder, self._add = finder, add
        self.column, self.sign = Options(_("Column"), self._choose_column), Choice(_("Condition"))
        self.column.setMinimumContentsLength(16)
        self.column.offer({own: own for own in finder.frame.columns}, name)
        for sign in ("=", "!=", ">", ">=", "<", "<=", "~"):
            self.sign.addItem(sign_text(sign), sign)
        self.sign.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.value = Choice(_("Value"))
        self.value.setMinimumContentsLength(14)
        self.value.setLineEdit(typed := named(QLineEdit(placeholderText=_("Value")), _("Value")))
        typed.setStyleSheet("padding: 0; border: none; background: transparent;")
        self.value.setCompleter(None)  # type: ignore[arg-type]
        typed.returnPressed.connect(self._apply)
        apply = button(_("Apply"), self._apply, primary=True)
        self.setLayout(column(row(self.column, self.sign, self.value, apply), margin=MEDIUM))
        self._choose_column(name)

    def _choose_column(self, name: str) -> None:
        sign, values = self._finder.suggest(name)
        self.sign.setCurrentIndex(self.sign.findData(sign))
        self.value.clear()
        self.value.addItems(values)
        self.value.setFocus()
        if typed := self.value.lineEdit():
            typed.selectAll()

    def _apply(self) -> None:
        if self.isVisible():
            self._add(Filter(self.column.currentText(), self.sign.currentData(), self.value.currentText().strip()))
            self.close()


class RowFilter(QObject):
    """Put `controls` and `chips` in a layout. A chip stands for a filter or the order, and a click takes it away."""

    found = Signal(object)
    """The rows to show, in order, or None for all as they are."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self.query = RowQuery()
        self._finder: RowFinder | None = None
        self._among: Rows | None = None
        self.search = named(QLineEdit(placeholderText=_("Find rows"), clearButtonEnabled=True), _("Find rows"))
        self.search.setFixedWidth(_SEARCH_WIDTH)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._search)
        self.search.textEdited.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self._search)
        self._button = tool_button("mdi6.filter-outline", _("Filter…"), self.ask_filter)
        self.controls = holding(row(self.search, self._button, gap=0))
        self._chips, self.count = row(gap=TINY), ElidedLabel(role="muted")
        self.chips = holding(row(self._chips, self.count, grow=self.count))

    @property
    def busy(self) -> bool:
        """Whether the rows on show are not yet those that the controls describe."""
        return self._typing.isActive() or self._document.jobs.running(self)

    def start(self, finder: RowFinder | None, query: RowQuery | None = None) -> None:
        """For other rows."""
        self._finder, self._among = finder, None
        query = query or RowQuery()
        self._typing.stop()
        self.search.setText(query.search)
        self.ask(query)

    def clear(self) -> None:
        self.start(self._finder)

    def update(self, finder: RowFinder) -> None:
        """For the same rows after an edit. They stay where they are, or the edited one would jump away."""
        self._finder = finder

    def restrict(self, among: Rows | None) -> None:
        self._among = among
        self.ask(self.query)

    def ask(self, query: RowQuery) -> None:
        finder, among, before, jobs = self._finder, self._among, self.query, self._document.jobs
        self.query = query
        self._show_chips()
        jobs.cancel(self)
        if finder is None or (query == RowQuery() and among is None):
            self._show(None)
            return

        def refuse(message: str) -> None:
            self._document.complain(message)
            self.ask(before if before != query else RowQuery(query.search))

        jobs.start(_("Finding rows…"), partial(finder.find, query, among), self._show, refuse, key=self)

    def sort_by(self, name: str, descending: bool) -> None:
        self.ask(replace(self.query, sort=name, descending=descending))

    def add_actions(self, menu: QMenu, name: str) -> None:
        """For the menu of a column's header."""
        menu.addAction(action(menu, _("Sort, lowest first"), partial(self.sort_by, name, False), "mdi6.arrow-up"))
        menu.addAction(action(menu, _("Sort, highest first"), partial(self.sort_by, name, True), "mdi6.arrow-down"))
        menu.addAction(action(menu, _("Filter…"), partial(self.ask_filter, name), "mdi6.filter-outline"))

    def ask_filter(self, name: str | None = None) -> None:
        if self._finder:
            form = FilterForm(self.controls, self._finder, name or self._finder.frame.columns[0], self._add)
            corner, window = self.controls.mapToGlobal(self.controls.rect().bottomLeft()), self.controls.window()
            form.move(min(corner.x(), window.geometry().right() - form.sizeHint().width()), corner.y())
            form.show()

    def _add(self, condition: Filter) -> None:
        self.ask(replace(self.query, filters=tuple(dict.fromkeys((*self.query.filters, condition)))))

    def _search(self) -> None:
        self._typing.stop()
        self.ask(replace(self.query, search=self.search.text().strip()))

    def _show_chips(self) -> None:
        query = self.query
        without = {
            str(own): replace(query, filters=tuple(one for one in query.filters if one != own)) for own in query.filters
        }
        if query.sort is not None:
            without[f"{'↓' if query.descending else '↑'} {query.sort}"] = replace(query, sort=None, descending=False)
        clear(self._chips)
        for text, rest in without.items():
            chip = tool_button("mdi6.close", text, partial(self.ask, rest), show_name=True)
            short = chip.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _CHIP_WIDTH)
            chip.setText(short.replace("&", "&&"))
            chip.setToolTip(tooltip(_("Take away: {condition}").format(condition=text)))
            chip.setCheckable(True)
            chip.setChecked(True)
            self._chips.addWidget(chip)

    def _show(self, rows: Rows | None) -> None:
        total = self._finder.frame.height if self._finder else 0
        words = _("Rows shown: {shown:,} of {all:,}")
        self.count.setText("" if rows is None or len(rows) == total else words.format(shown=len(rows), all=total))
        self.found.emit(rows)
