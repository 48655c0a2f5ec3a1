"""The Inside tab: the network as neurons, its layers' health and its pictures, live as it trains."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QScrollArea, QSpinBox, QStackedLayout

from designer.look.theme import MEDIUM, TINY
from designer.panels.inside.layers_view import LayersView
from designer.panels.inside.network_page import NetworkPage
from designer.panels.inside.pictures_view import PicturesView, has_pictures
from designer.state.document import Document
from designer.widgets.empty_state import EmptyState
from designer.widgets.labels import label, named
from designer.widgets.layouts import column, holding, row
from designer.widgets.panel import Panel
from designer.widgets.teaching.observer import Observer
from designer.widgets.teaching.readout import Readout
from designer.widgets.teaching.switch import Switch
from designer.widgets.teaching.transport import Transport
from engine.language import _

NETWORK, LAYERS, PICTURES = range(3)


class InsidePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.observer = Observer(self)
        self.transport = Transport(document, self.observer)
        self.views = Switch(
            [
                ("mdi6.graph-outline", _("Network")),
                ("mdi6.chart-histogram", _("Layers")),
                ("mdi6.image-filter-center-focus", _("Pictures")),
            ]
        )
        self.row = named(QSpinBox(minimum=1), _("Row"), keyboardTracking=False, wrapping=True)
        self.answer = Readout(_("The row's answer"), _("Answer: {answer}").format(answer="8" * 10))
        self.row.setFixedWidth(72)
        self.network, self.layers, self.pictures = NetworkPage(document, self.observer), LayersView(), PicturesView()
        self.empty = EmptyState("mdi6.graph-outline", _("No network to look into yet"))
        self.empty.add_button(_("Play with points"), lambda: document.requested.emit("play"), "mdi6.shape-outline")
        self.empty.add_button(_("Take a lesson"), lambda: document.requested.emit("lessons"), "mdi6.school-outline")
        self._lay_out()
        self.views.changed.connect(self._choose_view)
        self.row.valueChanged.connect(lambda number: self.observer.refocus(row=number - 1))
        self.network.map.row_picked.connect(lambda index: self.row.setValue(index + 1))
        self.observer.seen.connect(self._show)

    def refresh(self) -> None:
        self.observer.look()

    def _lay_out(self) -> None:
        self._views = QStackedLayout()
        self._views.addWidget(self.network)
        for view in (self.layers, self.pictures):
            scroller = QScrollArea(widgetResizable=True)
            scroller.setWidget(view)
            view.setAutoFillBackground(False)
            self._views.addWidget(scroller)
        self._row_choice = holding(row(label(_("Row")), self.row, self.answer))
        bar = row(self.transport, self._row_choice, self.views, grow=self.transport)
        content = column(bar, self._views, gap=TINY, grow=self._views)
        content.setContentsMargins(MEDIUM, TINY, MEDIUM, TINY)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(holding(content))

    def _choose_view(self, view: int) -> None:
        self._views.setCurrentIndex(view)
        self.observer.refocus(health=view == LAYERS)
        self._show()

    def _show(self) -> None:
        scene, table = self.observer.scene, self.document.table
        self._pages.setCurrentIndex(int(scene is not None))
        self.empty.text.setText(self.observer.problem)
        if scene is None:
            return
        offered = {LAYERS: scene.specimens is not None, PICTURES: has_pictures(scene)}
        for view, usable in offered.items():
            self.views.buttons[view].setVisible(usable)
        if not offered.get(self.views.index, True):
            self.views.buttons[NETWORK].setChecked(True)
        self._row_choice.setVisible(scene.specimens is not None)
        with QSignalBlocker(self.row):
            if table and table.rows != self.row.maximum():
                self.row.setMaximum(table.rows)
        lines = (_("True Y: {answer}"), scene.truth), (_("Answer: {answer}"), scene.answer)
        self.answer.show_lines([words.format(answer=answer) for words, answer in lines if answer])
        (self.network, self.layers, self.pictures)[self.views.index].show_scene(scene)
