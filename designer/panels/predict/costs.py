"""What the two kinds of mistake cost, above the list whose flagged rows they decide."""

from msgspec.structs import replace

from designer.document.decisions import apply_decision
from designer.document.document import Document
from designer.look.theme import HUGE
from designer.widgets.labels import label
from designer.widgets.layouts import row
from designer.widgets.number_field import NumberField
from designer.widgets.options import Options
from designer.widgets.panel import Panel
from engine.decision import AUTOMATIC, DecisionSettings
from engine.evaluation.verdict import threshold_text
from engine.language import _

_CLASS_LETTERS = 10


class CostBar(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._settings = AUTOMATIC
        self._flagged = self._other = ""
        self.flagged = Options(_("Class to flag"), self._flag)
        self.flagged.setMinimumContentsLength(_CLASS_LETTERS)
        self.flagged.setSizeAdjustPolicy(Options.SizeAdjustPolicy.AdjustToContents)
        self.threshold = label(role="heading")
        self.miss = NumberField(_("Cost of a miss"), lambda cost: self._set_cost(self._flagged, cost))
        self.alarm = NumberField(_("Cost of a false alarm"), lambda cost: self._set_cost(self._other, cost))
        for field in (self.miss, self.alarm):
            field.refused.connect(document.complain)
        costs = row(label(_("A miss costs")), self.miss, label(_("a false alarm")), self.alarm)
        rule = row(label(_("Flag")), self.flagged, label(_("above")), self.threshold)
        self.setLayout(row(rule, costs, None, gap=HUGE))
        self.watch(document.run_changed, document.stale_changed)

    @property
    def has_use(self) -> bool:
        """A threshold is chosen on the run's own rows, so those must be open as they were."""
        document, run = self.document, self.document.run
        return bool(run and document.dataset and not document.stale and len(run.model.schema.classes) == 2)

    def refresh(self) -> None:
        model = self.document.model
        if model is None or not self.has_use:
            return
        rule, classes = model.rule, model.schema.classes
        self._settings, costs = rule.settings, dict(rule.settings.costs)
        self._flagged, self._other = classes[rule.acted_on], classes[1 - rule.acted_on]
        self.flagged.offer({name: name for name in classes}, self._flagged)
        self.threshold.setText(threshold_text(rule.threshold if rule.acted_on else 1 - rule.threshold))
        for field, name in ((self.miss, self._flagged), (self.alarm, self._other)):
            field.show_number(costs.get(name))
            field.setPlaceholderText("1" if costs else "")

    def _flag(self, name: str) -> None:
        self._apply(replace(self._settings, flagged=(name,), threshold=None))

    def _set_cost(self, name: str, cost: float | None) -> None:
        self._apply(self._settings.with_cost(name, cost, (self._flagged,)))

    def _apply(self, decision: DecisionSettings) -> None:
        if self.has_use:
            self._settings = decision
            apply_decision(self.document, decision)
