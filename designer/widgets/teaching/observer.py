"""Decides which weights a panel shows, and makes their scene off the GUI thread, one at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from designer.document.playback import Frame
from designer.widgets.panel import Panel
from engine.data.dataset import Dataset
from engine.language import _
from engine.model import Model
from engine.teaching.checks import starting_model
from engine.teaching.scene import Focus, Scene, SceneBuilder
from engine.training.plan import Plan
from engine.training.recipe import LossName


class Observer(QObject):
    """Shows a live or rewound epoch, else the model if it is what the canvas shows, else the starting weights."""

    seen = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self._panel, self._document = panel, panel.document
        self.scene: Scene | None = None
        self.frame: Frame | None = None
        self.problem = ""
        self.focus = Focus()
        self._builder: SceneBuilder | None = None
        self._untrained: tuple[Plan, Model] | None = None
        self._model_is_news = self._again = False
        document, session = self._document, self._document.training
        document.run_changed.connect(self._notice_model)
        document.graph_changed.connect(self._notice_design)
        panel.watch(document.run_changed, document.plan_changed, document.network_changed, document.data_changed)
        panel.watch(session.playback.moved, session.phase_changed)

    @property
    def is_untrained(self) -> bool:
        return bool(self.scene and self._untrained and self.scene.model is self._untrained[1])

    @property
    def model(self) -> Model | None:
        """The weights to edit, which may be newer than those of `scene`."""
        return self._subject()[0] or (self.scene.model if self.scene else None)

    def refocus(self, **choices: Any) -> None:
        if (focus := replace(self.focus, **choices)) != self.focus:
            self.focus = focus
            self._panel.outdate()

    def look(self) -> None:
        document = self._document
        if document.jobs.running(self):
            self._again = True
            return
        model, frame = self._subject()
        plan, timeline = document.plan, document.training.playback.timeline
        if model and frame and timeline and timeline.plan:
            self._start(lambda: model, timeline.plan.dataset, timeline.plan.recipe.loss, frame)
        elif model:
            self._start(lambda: model, document.dataset, document.run.recipe.loss if document.run else None, None)
        elif plan and not plan.network.problem():
            self._start(lambda: self._starting_model(plan), plan.dataset, plan.recipe.loss, None)
        elif not (self.scene and document.jobs.running(document.planner)):
            self._show(None, None, document.training.obstacle() or _("Getting ready…"))

    def _subject(self) -> tuple[Model | None, Frame | None]:
        document = self._document
        frame, model = document.training.playback.frame(), document.model
        if document.training.active or not (model and self._is_wanted(model)):
            return (frame.model, frame) if frame and document.training.active else (None, None)
        return (frame.model, frame) if frame else (model, None)

    def _is_wanted(self, model: Model) -> bool:
        document, table = self._document, self._document.table
        if not (self._model_is_news or model.graph.design() == document.graph.design()):
            return False
        if table is None:
            return document.draft.lesson_override is None
        if (document.run or document.draft.lesson_override) and model.origin:
            return model.origin.digest == table.digest
        return model.schema.by_position or set(model.schema.input_names) <= set(table.names)

    def _start(
        self, model_of: Callable[[], Model], dataset: Dataset | None, loss: LossName | None, frame: Frame | None
    ) -> None:
        focus = self.focus

        def work(report: object) -> Scene:
            model = model_of()
            if self._builder is None or not self._builder.suits(model, dataset):
                self._builder = SceneBuilder(model, dataset)
            return self._builder.scene(model, focus, loss)

        self._document.jobs.start(
            "", work, lambda scene: self._show(scene, frame), lambda text: self._show(None, None, text), key=self
        )

    def _starting_model(self, plan: Plan) -> Model:
        if self._untrained is None or self._untrained[0] is not plan:
            self._untrained = plan, starting_model(plan)
        return self._untrained[1]

    def _show(self, scene: Scene | None, frame: Frame | None, problem: str = "") -> None:
        self.scene, self.frame, self.problem = scene, frame, problem
        self.seen.emit()
        if self._again:
            self._again = False
            self._panel.outdate()

    def _notice_model(self) -> None:
        """A run that was just chosen is shown even if the canvas holds another network."""
        self._model_is_news = not self._document.training.active

    def _notice_design(self) -> None:
        self._model_is_news = False
