"""The lower tabs. Each panel is imported and built when it is first seen, so that the window opens quickly."""

from dataclasses import dataclass
from pkgutil import resolve_name

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QIcon, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea, QStackedLayout, QTabWidget, QWidget

from designer.document.document import Document
from designer.look.theme import ICON_SIZE, icon
from designer.widgets.layouts import column
from designer.window.start_page import StartPage
from engine.language import N_, _

IDLE_MILLISECONDS = 200


@dataclass(frozen=True)
class Tab:
    """The panel is the class `<Name>Panel` in designer/panels/<name>/panel.py."""

    name: str
    title: str
    icon: str
    live: bool = False
    """It follows a run as it trains, so starting one does not leave it for the Training tab."""
    for_reading: bool = False
    """It needs the room more than the canvas does."""
    shows_the_project: bool = True
    """It is nearly empty until there is data or a model."""

    def panel_class(self) -> type[QWidget]:
        return resolve_name(f"designer.panels.{self.name}.panel:{self.name.title()}Panel")


TABS = (
    Tab("data", N_("Data"), "mdi6.table", for_reading=True),
    Tab("training", N_("Training"), "mdi6.chart-line", live=True),
    Tab("results", N_("Results"), "mdi6.chart-box-outline", for_reading=True),
    Tab("runs", N_("Runs"), "mdi6.history", for_reading=True),
    Tab("predict", N_("Predict"), "mdi6.lightning-bolt-outline", for_reading=True),
    Tab("inside", N_("Inside"), "mdi6.graph-outline", live=True, for_reading=True),
    Tab("play", N_("Play"), "mdi6.shape-outline", live=True, for_reading=True, shows_the_project=False),
    Tab("lessons", N_("Lessons"), "mdi6.school-outline", for_reading=True, shows_the_project=False),
)


class Holder(QWidget):
    """With wrapped text inside, a scroll area would give a panel the height that it prefers, and not what it needs."""

    def __init__(self, panel: QWidget) -> None:
        super().__init__()
        self.setLayout(column(panel))

    def heightForWidth(self, width: int) -> int:
        return self.minimumSizeHint().height()


class Page(QWidget):
    def __init__(self, tab: Tab, document: Document) -> None:
        super().__init__()
        self._tab, self._document = tab, document
        self._stack = QStackedLayout(self)
        self.panel: QWidget | None = None
        # A panel that outgrows a small screen scrolls, rather than push the window off it.
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._stack.addWidget(self._scroller)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.fill()

    def fill(self) -> None:
        if self.panel is None:
            self.panel = self._tab.panel_class()(self._document)  # type: ignore[arg-type]
            self._scroller.setWidget(holder := Holder(self.panel))
            holder.setAutoFillBackground(False)
        self._stack.setCurrentWidget(self._scroller)


class DataPage(Page):
    """Shows the start page until there is data."""

    def __init__(self, tab: Tab, document: Document) -> None:
        super().__init__(tab, document)
        self.start = StartPage(document)
        self._stack.addWidget(self.start)
        for signal in (document.data_changed, document.replaced):
            signal.connect(self.fill)

    def fill(self) -> None:
        if self._document.draft.source is None:
            self._stack.setCurrentWidget(self.start)
        elif self.isVisible():
            super().fill()


class Tabs(QTabWidget):
    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        # At the bottom, the tabs stay under the mouse while the canvas above them comes and goes.
        self.setTabPosition(QTabWidget.TabPosition.South)
        self.tabBar().setAccessibleName(_("Panels"))
        self.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
        self.pages = {tab.name: (DataPage if tab.name == "data" else Page)(tab, document) for tab in TABS}
        for tab in TABS:
            self.addTab(self.pages[tab.name], _(tab.title))
        self._jobs = document.jobs
        self._idle = QTimer(self, singleShot=True, interval=IDLE_MILLISECONDS)
        self._idle.timeout.connect(self._prepare_training)
        document.plan_changed.connect(self._idle.start)
        self._document = document
        document.training.ended.connect(self._show_findings)

    @property
    def current(self) -> Tab:
        return TABS[self.currentIndex()]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """On a narrow screen, or with large text, the icons give way to the titles."""
        self._show_icons(True)
        corner = self.cornerWidget()
        if self.tabBar().sizeHint().width() + (corner.sizeHint().width() if corner else 0) > self.width():
            self._show_icons(False)
        super().resizeEvent(event)

    def _show_icons(self, shown: bool) -> None:
        for place, tab in enumerate(TABS):
            self.setTabIcon(place, icon(tab.icon, "muted") if shown else QIcon())

    def show_tab(self, name: str) -> None:
        self.setCurrentWidget(self.pages[name])

    def show_training(self) -> None:
        if not self.current.live:
            self.show_tab("training")

    def _show_findings(self) -> None:
        """Odd rows and segments are what was asked for, and the curves say little about them."""
        model = self._document.model
        if model and model.finder and not self._document.stale and self.current.name == "training":
            self.show_tab("results")

    def _prepare_training(self) -> None:
        """Built while the user looks the data over, so that Train does not have to wait for it."""
        if self._jobs.busy:
            self._idle.start()
        else:
            self.pages["training"].fill()
