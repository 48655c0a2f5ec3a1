"""Offers a forecast of a table that is a history, and shows what was proposed for it so that it can be changed."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QMenu, QPushButton, QSpinBox, QWidget

from designer.document.document import Document
from designer.look.theme import MEDIUM, SMALL
from designer.panels.data import edits
from designer.widgets.buttons import action
from designer.widgets.labels import label, tooltip
from designer.widgets.layouts import column
from designer.widgets.notices import Banner
from designer.widgets.options import Options, form_of
from engine.data.choices import MOST_HORIZON, Task
from engine.data.dataset import Dataset
from engine.data.table import list_some
from engine.forecast.dataset import offer_forecast
from engine.forecast.history import HistoryFormat
from engine.forecast.steps import NAMED_STEPS, steps_text
from engine.language import _

_MOST_LISTED = 40


class ForecastOffer(Banner):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._asked: Dataset | None = None
        self.button = self.add_button(_("Forecast"), lambda: edits.set_task(document, Task.FORECAST))

    def refresh(self) -> None:
        dataset = self._document.dataset
        if dataset is not self._asked:
            self._asked = dataset
            self._document.jobs.cancel(self)
            self.hide()
            if dataset and self._document.data_settings.task is None:
                self._document.jobs.start("", lambda _report: offer_forecast(dataset), self._offer, key=self)

    def _offer(self, form: HistoryFormat | None) -> None:
        self.say(_("This table is a history.") + " " + form.description if form else "")


class ColumnsButton(QPushButton):
    """Names some columns, and opens a menu that ticks them."""

    def __init__(self, name: str, about: str, chosen: Callable[[tuple[str, ...]], None]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tooltip(about))
        self.setMinimumWidth(1)
        self.setProperty("role", "choice")
        self.setMenu(QMenu(self))
        self._chosen = chosen

    def offer(self, names: list[str], ticked: tuple[str, ...]) -> None:
        self.setText(list_some(ticked).replace("&", "&&") or _("none"))
        menu = self.menu()
        menu.clear()
        for name in dict.fromkeys([*names[:_MOST_LISTED], *ticked]):
            others = tuple(one for one in ticked if one != name)
            choice = action(
                menu, name.replace("&", "&&"), partial(self._chosen, others if name in ticked else (*others, name))
            )
            choice.setCheckable(True)
            choice.setChecked(name in ticked)
            menu.addAction(choice)


class ForecastForm(QWidget):
    """It shows what each setting came to, whether it was proposed or chosen."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.time = Options(_("Time"), partial(self._change, "time"))
        about = _("Columns that tell the series apart, such as the shop. With none, all rows are one series.")
        self.series = ColumnsButton(_("Series"), about, partial(self._change, "series"))
        self.step = Options(_("Step"), partial(self._change, "step"))
        self.horizon = QSpinBox(minimum=1, maximum=MOST_HORIZON)
        self.horizon.setKeyboardTracking(False)
        self.horizon.setAccessibleName(_("Horizon"))
        self.horizon.valueChanged.connect(partial(self._change, "horizon"))
        about = _("Columns such as holidays or prices. Their future values come from rows with a blank target.")
        self.known = ColumnsButton(_("Known ahead"), about, partial(self._change, "known"))
        self.combine = Options(_("Rows of one date"), partial(self._change, "combine"))
        self.gaps = Options(_("Missing dates"), partial(self._change, "gaps"))
        self._about = label(role="muted", wrap=True)
        self._about.setMinimumWidth(1)
        form = form_of(self.time, self.series, self.step, self.horizon, self.known, self.combine, self.gaps)
        self.setLayout(column(form, self._about, None, gap=SMALL, margin=MEDIUM))

    def refresh(self) -> None:
        document, asked = self._document, self._document.data_settings.forecast
        periods = document.dataset.periods if document.dataset else None
        form, names = periods.history.format if periods else None, document.table.names if document.table else []

        def taken(field: str) -> tuple[str, ...]:
            return tuple(one.name for one in getattr(form, field)) if form else getattr(asked, field) or ()

        time, series, known = taken("time"), taken("series"), taken("known")
        free = [name for name in names if name not in (*document.loaded.targets, *time)]
        self.time.offer({(name,): name for name in names} | {time: ", ".join(time) or _("auto")}, time)
        self.series.offer([name for name in free if name not in known], series)
        self.known.offer([name for name in free if name not in series], known)
        found = _("auto ({value})").format(value=steps_text(form.step, 1)) if form and not asked.step else _("auto")
        self.step.offer({None: found} | {name: steps_text(step, 1) for name, step in NAMED_STEPS.items()}, asked.step)
        self.horizon.blockSignals(True)
        self.horizon.setValue(asked.horizon or (form.horizon if form else 1))
        self.horizon.blockSignals(False)
        self.combine.offer({"sum": _("Add up"), "mean": _("Average")}, (form or asked).combine or "sum")
        self.gaps.offer({"skip": _("Unknown"), "zero": _("Zero")}, (form or asked).gaps or "skip")
        count = len(periods.cuts) if periods else 0
        self._about.setText(form.description + " " + _("Series: {count:,}.").format(count=count) if form else "")

    def _change(self, field: str, value: object) -> None:
        settings = self._document.data_settings
        forecast = replace(settings.forecast, **{field: value})
        self._document.set_data_settings(replace(settings, forecast=forecast), _("Change the forecast"))
