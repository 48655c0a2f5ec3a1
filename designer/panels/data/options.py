"""The forms that say how the data is split and how it is read. An automatic choice shows what it took."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from designer.look.theme import MEDIUM, SMALL
from designer.panels.data import edits
from designer.state.document import Document
from designer.widgets import file_dialogs
from designer.widgets.labels import label, tooltip
from designer.widgets.layouts import column
from designer.widgets.settings_form import Choice, SettingsForm
from engine.data.cells.spelling import Kind
from engine.data.choices import SplitSettings
from engine.data.reading.dialect import SEPARATOR_TITLES
from engine.data.reading.source import ENCODINGS
from engine.data.table import ReadOptions
from engine.language import N_, _
from engine.settings import settings_of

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


class Options(Choice):
    """A drop-down list of values, each with a title."""

    def __init__(self, name: str, chosen: Callable[[Any], object]) -> None:
        super().__init__(name)
        self._titles: Mapping[Any, str] = {}
        self.activated.connect(lambda index: chosen(list(self._titles)[index]))

    def offer(self, titles: Mapping[Any, str], current: object) -> None:
        titles = titles if current in titles else {**titles, current: str(current)}
        if list(titles.items()) != list(self._titles.items()):
            self._titles = titles
            self.clear()
            self.addItems(list(titles.values()))
        self.setCurrentIndex(list(titles).index(current))


def _form(*editors: QWidget) -> QFormLayout:
    form = QFormLayout()
    form.setSpacing(SMALL)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for editor in editors:
        form.addRow(label(editor.accessibleName(), "muted"), editor)
    return form


class SplitForm(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shares = SettingsForm()
        self._shares.edited.connect(lambda split, _title: edits.set_split(document, split))
        self._method = Options(_("Deal rows"), self._choose_method)
        self._method.setToolTip(tooltip(_("In order, the latest rows are held out. A group stays on one side.")))
        self._column = Options(_("By column"), self._choose_column)
        self._control = Options(_("Control rows"), self._choose_control)
        self._form = _form(self._method, self._column, self._control)
        self.setLayout(column(self._form, self._shares, None, margin=MEDIUM))
        # Line this form's fields up with those of the one below.
        widest = max(self.fontMetrics().horizontalAdvance(_(setting.title)) for setting in settings_of(SplitSettings))
        self._form.labelForField(self._method).setMinimumWidth(widest)

    def refresh(self) -> None:
        split, table, dataset = self._document.data_settings.split, self._document.table, self._document.dataset
        method = "groups" if split.group else "order" if split.in_order or split.order else "shuffled"
        self._method.offer({"shuffled": _("Shuffled"), "order": _("In order"), "groups": _("In groups")}, method)
        names: dict[str | None, str] = {None: _("As in the file")} if method == "order" else {}
        self._form.setRowVisible(self._column, method != "shuffled")
        if method != "shuffled":
            self._column.offer(
                names | {name: name for name in (table.names if table else ())}, split.group or split.order
            )
        sources = {None: _("From this data")} | (
            {split.control_file: Path(split.control_file).name} if split.control_file else {}
        )
        self._control.offer(sources | {"": _("From other data…")}, split.control_file)
        taken = None
        if dataset:
            sides = dataset.split
            rows = len(sides.training) + len(sides.validation) + len(sides.control)
            taken = SimpleNamespace(
                control=round(len(sides.control) / rows, 2), validation=round(len(sides.validation) / rows, 2)
            )
        self._shares.show_values(
            split, taken, ("validation", "seed") if split.control_file else ("control", "validation", "seed")
        )

    def _choose_method(self, method: str) -> None:
        split = self._document.data_settings.split
        group = (split.group or self._likely_group()) if method == "groups" else None
        order = split.order if method == "order" else None
        edits.set_split(self._document, replace(split, in_order=method == "order", order=order, group=group))

    def _likely_group(self) -> str | None:
        """The column of labels or identifiers with the most values, among those that repeat."""
        table, dataset = self._document.table, self._document.dataset
        if dataset is None:
            return table.names[0] if table else None
        columns = [one for one in dataset.columns if one.name not in dataset.targets]
        likeliest = max(
            columns, key=lambda one: (one.distinct < dataset.table.rows, one.kind is not Kind.NUMBER, one.distinct)
        )
        return likeliest.name

    def _choose_column(self, name: str | None) -> None:
        split = self._document.data_settings.split
        edits.set_split(
            self._document, replace(split, group=name) if split.group else replace(split, in_order=True, order=name)
        )

    def _choose_control(self, source: str | None) -> None:
        if source == "":
            table, title = self._document.table, _("Choose the control data")
            path = (file_dialogs.ask_folder if table and table.folder else file_dialogs.ask_open)(self, title)
            if path is None:
                self.refresh()
                return
            source = str(path.absolute())
        edits.set_split(self._document, replace(self._document.data_settings.split, control_file=source))


class ReadingForm(QWidget):
    TITLES = (
        ("separator", N_("Separator")),
        ("decimal", N_("Decimal mark")),
        ("header", N_("Column names")),
        ("encoding", N_("Encoding")),
        ("dates", N_("Unclear dates")),
    )

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._choices = {name: Options(_(title), partial(self._change, name)) for name, title in self.TITLES}
        self._missing = QLineEdit(placeholderText=_("Such as -999; unknown"))
        self._missing.setAccessibleName(_("Also a gap"))
        self._missing.setToolTip(tooltip(_("Words or numbers that stand for a missing value, between semicolons.")))
        self._missing.editingFinished.connect(self._change_missing)
        self._form = _form(*self._choices.values(), self._missing)
        self.setLayout(column(self._form, None, margin=MEDIUM))

    def refresh(self) -> None:
        table, given = self._document.table, self._document.data_settings.read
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
        self._form.setRowVisible(self._choices["separator"], not (table and table.sheets))
        self._form.setRowVisible(self._choices["encoding"], not table or taken.encoding is not None)
        if not self._missing.isModified():
            self._missing.setText("; ".join(given.missing))

    def _change(self, name: str, value: object) -> None:
        options = self._document.data_settings.read
        if getattr(options, name) != value:
            edits.set_reading(self._document, replace(options, **{name: value}))

    def _change_missing(self) -> None:
        self._missing.setModified(False)
        self._change("missing", tuple(word.strip() for word in self._missing.text().split(";") if word.strip()))
