"""The form that says how the data is split. An automatic choice shows what it took."""

from pathlib import Path
from types import SimpleNamespace

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from designer.document.document import Document
from designer.look.theme import MEDIUM
from designer.panels.data import edits
from designer.widgets import file_dialogs
from designer.widgets.labels import label, tooltip
from designer.widgets.layouts import column
from designer.widgets.options import Options, form_of
from designer.widgets.settings_form import SettingsForm
from engine.data.choices import SplitSettings
from engine.evaluation.verdict import PART_MEANINGS
from engine.language import N_, _
from engine.readers.cells.cell_format import Kind
from engine.settings import settings_of

_METHODS = {"auto": N_("Automatically"), "shuffled": N_("Shuffled"), "order": N_("In order"), "groups": N_("In groups")}


class SplitForm(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shares = SettingsForm()
        self._shares.edited.connect(lambda split, _title: edits.set_split(document, split))
        self._method = Options(_("Split rows"), self._choose_method)
        self._method.setToolTip(tooltip(_("In order, the latest rows are held out. A group stays on one side.")))
        self._column = Options(_("By column"), self._choose_column)
        self._control = Options(_("Control rows"), self._choose_control)
        self._control.setToolTip(tooltip(_(PART_MEANINGS["control"])))
        self._form = form_of(self._method, self._column, self._control)
        self._held_out = label(role="muted", wrap=True)
        self.setLayout(column(self._form, self._shares, self._held_out, None, margin=MEDIUM))
        # Line this form's fields up with those of the one below.
        widest = max(self.fontMetrics().horizontalAdvance(_(setting.title)) for setting in settings_of(SplitSettings))
        self._form.labelForField(self._method).setMinimumWidth(widest)

    def refresh(self) -> None:
        split, table, dataset = self._document.data_settings.split, self._document.table, self._document.dataset
        method = "groups" if split.group else "order" if split.ordered else "shuffled" if split.shuffle else "auto"
        self._method.offer({key: _(title) for key, title in _METHODS.items()}, method)
        names: dict[str | None, str] = {None: _("As in the file")} if method == "order" else {}
        self._form.setRowVisible(self._column, method in ("order", "groups"))
        if method in ("order", "groups"):
            order = dataset.resolved_split.order if dataset else split.order
            self._column.offer(names | {name: name for name in (table.names if table else ())}, split.group or order)
        self._held_out.setText(dataset.held_out.sentence if dataset and dataset.held_out else "")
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
        chosen = replace(split.without_method(), shuffle=method == "shuffled", in_order=method == "order", group=group)
        edits.set_split(self._document, split if method == "order" and split.ordered and not split.group else chosen)

    def _likely_group(self) -> str | None:
        """The column that was found to group the rows, or else the labels or identifiers that repeat the least."""
        table, dataset = self._document.table, self._document.dataset
        if dataset is None:
            return table.names[0] if table else None
        if dataset.resolved_split.group:
            return dataset.resolved_split.group
        columns = [one for one in dataset.columns if one.name not in dataset.targets]
        likeliest = max(
            columns, key=lambda one: (one.distinct < dataset.table.rows, one.kind is not Kind.NUMBER, one.distinct)
        )
        return likeliest.name

    def _choose_column(self, name: str | None) -> None:
        split = self._document.data_settings.split
        in_order = replace(split.without_method(), in_order=True, order=name, file_order=name is None)
        edits.set_split(self._document, replace(split, group=name) if split.group else in_order)

    def _choose_control(self, source: str | None) -> None:
        if source == "":
            table, title = self._document.table, _("Choose the control data")
            path = (file_dialogs.ask_folder if table and table.path and table.path.is_dir() else file_dialogs.ask_open)(
                self, title
            )
            if path is None:
                self.refresh()
                return
            source = str(path.absolute())
        edits.set_split(self._document, replace(self._document.data_settings.split, control_file=source))
