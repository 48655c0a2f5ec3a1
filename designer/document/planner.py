"""Keeps a training plan ready, so that views can show automatic values and Train starts at once."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from designer.document.state import DocumentState

if TYPE_CHECKING:
    from engine.training.plan import Plan, PlanRequest


class Planner(QObject):
    def __init__(self, document: DocumentState) -> None:
        super().__init__(document)
        self._document = document
        self.problem = ""
        self._requested: PlanRequest | None = None
        self._planned: PlanRequest | None = None
        for signal in (document.draft_set, document.model_set, document.data_changed):
            signal.connect(self.update)

    def request(self) -> PlanRequest | None:
        document = self._document
        dataset = document.dataset
        if dataset is None:
            return None
        from engine.training.plan import PlanRequest  # It needs polars, which the window starts without.

        return PlanRequest(dataset, document.graph, document.settings, document.start)

    def ready_plan(self, request: PlanRequest) -> Plan | None:
        """The plan for `request` if it is at hand, with the blocks where they are now."""
        plan = self._document.plan
        return replace(plan, graph=request.graph) if plan and request.trains_like(self._planned) else None

    def update(self) -> None:
        request, jobs = self.request(), self._document.jobs
        if request is None:
            jobs.cancel(self)
            if self._requested:
                self._requested = None
                self._take(None, None)
        elif not request.trains_like(self._requested):
            self._requested, self.problem = request, ""
            jobs.start(
                "",
                lambda report: request.plan(),
                lambda plan: self._take(request, plan),
                lambda problem: self._take(request, None, problem),
                key=self,
            )

    def retry(self) -> None:
        """Plan again, since something outside the document has changed."""
        self._requested = None
        self.update()

    def _take(self, request: PlanRequest | None, plan: Plan | None, problem: str = "") -> None:
        self._planned, self._document.plan, self.problem = request, plan, problem
        self._document.plan_changed.emit()
