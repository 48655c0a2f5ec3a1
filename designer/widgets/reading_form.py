"""The form that says how a file is read. An automatic choice shows what it took."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QLineEdit, QWidget

from designer.look.theme import MEDIUM
from designer.widgets.labels import tooltip
from designer.widgets.layouts import column
from designer.widgets.options import Options, form_of
from engine.data.table import ReadOptions, Table
from engine.language import N_, _
from engine.readers.dialect import SEPARATOR_TITLES
from engine.readers.text import ENCODINGS

_HEADER_LINES = range(1, 31)
_OTHER_ENCODINGS = (
    "utf-16-le",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
    "cp1257",
    "cp866",
    "koi8-r",
    "mac-roman",
    "big5",
)


class ReadingForm(QWidget):
    TITLES = (
        ("separator", N_("Separator")),
        ("decimal", N_("Decimal mark")),
        ("header", N_("Column names")),
        ("encoding", N_("Encoding")),
        ("dates", N_("Unclear dates")),
    )

    def __init__(self, chosen: Callable[[ReadOptions], object]) -> None:
        super().__init__()
        self._chosen, self._given = chosen, ReadOptions()
        self._choices = {name: Options(_(title), partial(self._change, name)) for name, title in self.TITLES}
        self._missing = QLineEdit(placeholderText=_("Such as -999; unknown"))
        self._missing.setAccessibleName(_("Also a gap"))
        self._missing.setToolTip(tooltip(_("Words or numbers that stand for a missing value, between semicolons.")))
        self._missing.editingFinished.connect(self._change_missing)
        self._form = form_of(*self._choices.values(), self._missing)
        self.setLayout(column(self._form, None, margin=MEDIUM))

    def show_options(self, given: ReadOptions, table: Table | None) -> None:
        self._given = given
        taken = table.options if table else ReadOptions()
        offered: dict[str, dict[Any, str]] = {
            "separator": {mark: _(title) for mark, title in SEPARATOR_TITLES.items()},
            "decimal": {".": _("point"), ",": _("comma")},
            "header": {0: _("none")} | {line: _("line {line}").format(line=line) for line in _HEADER_LINES},
            "encoding": {name: name for name in (*ENCODINGS, *_OTHER_ENCODINGS)},
            "dates": {"dmy": _("day first"), "mdy": _("month first")},
        }
        for name, titles in offered.items():
            chosen, guess = getattr(given, name), getattr(taken, name)
            automatic = _("auto")
            if chosen is None and guess is not None:
                automatic = _("auto ({value})").format(value=titles.get(guess, guess))
            self._choices[name].offer({None: automatic} | titles, chosen)
        for name in ("separator", "header", "encoding"):
            self._form.setRowVisible(self._choices[name], not table or getattr(taken, name) is not None)
        if not self._missing.isModified():
            self._missing.setText("; ".join(given.missing))

    def _change(self, name: str, value: object) -> None:
        if getattr(self._given, name) != value:
            self._chosen(replace(self._given, **{name: value}))

    def _change_missing(self) -> None:
        self._missing.setModified(False)
        self._change("missing", tuple(word.strip() for word in self._missing.text().split(";") if word.strip()))
