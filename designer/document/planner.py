"""Keeps a training plan ready, so that views can show automatic values and Train starts at once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

if TYPE_CHECKING:
    from designer.document.document import Document
    from engine.data.dataset import Dataset
    from engine.graph.graph import Graph
    from engine.model import Model
    from engine.training.plan import Plan
    from engine.training.recipe import TrainingSettings


@dataclass(frozen=True, eq=False)
class Order:
    """All that a plan is made from."""

    dataset: Dataset
    graph: Graph
    settings: TrainingSettings
    start: Model | None

    def plan(self) -> Plan:
        from engine.training.plan import plan_training

        return plan_training(self.dataset, self.graph, self.settings, self.start)

    def trains_like(self, other: Order | None) -> bool:
        return (
            other is not None
            and other.dataset is self.dataset
            and other.start is self.start
            and other.settings == self.settings
            and other.graph.in_order() == self.graph.in_order()
            and other.graph.design() == self.graph.design()
        )


class Planner(QObject):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.plan: Plan | None = None
        self.problem = ""
        self._ordered: Order | None = None
        self._planned: Order | None = None
        document.data_changed.connect(self.update)

    def order(self) -> Order | None:
        document = self._document
        dataset = document.dataset
        return None if dataset is None else Order(dataset, document.graph, document.settings, document.start)

    def ready_plan(self, order: Order) -> Plan | None:
        """The plan for `order` if it is at hand, with the blocks where they are now."""
        return replace(self.plan, graph=order.graph) if self.plan and order.trains_like(self._planned) else None

    def update(self) -> None:
        order, jobs = self.order(), self._document.jobs
        if order is None:
            jobs.cancel(self)
            if self._ordered:
                self._ordered = None
                self._take(None, None)
        elif not order.trains_like(self._ordered):
            self._ordered, self.problem = order, ""
            jobs.start(
                "",
                lambda report: order.plan(),
                lambda plan: self._take(order, plan),
                lambda problem: self._take(order, None, problem),
                key=self,
            )

    def _take(self, order: Order | None, plan: Plan | None, problem: str = "") -> None:
        self._planned, self.plan, self.problem = order, plan, problem
        self._document.plan_changed.emit()
