"""A neuron's activation and its derivative, with the switching point and the chosen row's place on it."""

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt

from designer.charts.plot import Plot
from designer.look.theme import SMALL, colours
from designer.widgets.formulas import typeset
from designer.widgets.labels import tooltip
from designer.widgets.teaching.drawing import number
from engine.language import _
from engine.teaching.decision_surface import padded
from engine.teaching.neuron import SLOPE_FORMULAS, Working

LEGEND_ROOM = 0.65


class ActivationPlot(Plot):
    def __init__(self) -> None:
        super().__init__(_("Activation function"))
        self.setMinimumSize(190, 120)
        self._slope, self._value, self._row = self.plot(), self.plot(), self.plot(pen=None, symbol="o")
        self._switch = self.plotItem.addLine(x=0)
        self._legend, self._activation = self.add_legend((SMALL, 1)), ""
        self._formulas: tuple[str, ...] = ()
        self._legend.layout.setVerticalSpacing(-2)  # A fraction fills its line.
        self.restyle()

    def show_working(self, working: Working) -> None:
        curve = working.curve()
        self._value.setData(curve.sums, curve.values)
        self._slope.setData(curve.sums, curve.slopes)
        self._row.setData([working.weighted_sum], [working.output])
        self._switch.setValue(working.switch)
        low, high = padded(np.r_[curve.values, curve.slopes])
        self.setRange(xRange=curve.sums[[0, -1]], yRange=(low, high + (high - low) * LEGEND_ROOM), padding=0)
        self.set_labels(f"Σ wᵢ·xᵢ. {_switch_text(working)}", "")
        self.setAccessibleDescription(_switch_text(working))
        if working.activation != self._activation:
            self._activation = working.activation
            self.setToolTip(tooltip(_note(working.activation)))
            self._formulas = f"a(z) = {working.formula}", f"a′(z) = {SLOPE_FORMULAS[working.activation]}"
            self._fill_legend()

    def restyle(self) -> None:
        super().restyle()
        current = colours()
        self._value.setPen(current.accent, width=2)
        self._slope.setPen(current.muted, style=Qt.PenStyle.DashLine)
        self._switch.setPen(pyqtgraph.mkPen(current.warning))
        self._row.setSymbolBrush(current.text)
        self._row.setSymbolPen(current.surface)
        self._fill_legend()

    def _fill_legend(self) -> None:
        self._legend.clear()
        for curve, formula in zip((self._value, self._slope), self._formulas, strict=False):
            self._legend.addItem(curve, typeset(formula))


def _switch_text(working: Working) -> str:
    words = _("Crosses zero at {sum}") if working.activation == "linear" else _("Switches at {sum}")
    return words.format(sum=number(working.switch, 3))


def _note(activation: str) -> str:
    if activation == "sign":
        return _("Sign has no slope, so training passes the error straight through, as if the slope were 1.")
    if activation == "softmax":
        return _("Softmax depends on the whole layer. The curve holds the other neurons' sums still.")
    return _("The dot is the chosen row. The bias slides the curve sideways.")
