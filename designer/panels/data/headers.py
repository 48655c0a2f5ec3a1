"""The table's headers: each column's name, kind, role, gaps and histogram; and each row's line and side."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView

from designer.look.theme import LARGE, LEFT, RIGHT, SMALL, TINY, blend, colours, icon, icon_font
from designer.panels.data.cells import CellsModel
from designer.panels.data.sides import side_of
from engine.language import _, ngettext
from engine.readers.cells.cell_format import KIND_TITLES, Kind

HISTOGRAM_HEIGHT = 20
GRIP = 5
_FEWEST_BINS, _FITTED_LETTERS = 6, 120
_WITHOUT_HISTOGRAM = (Kind.TEXT, Kind.IDENTIFIER, Kind.PICTURE, Kind.SOUND)


class ColumnHeader(QHeaderView):
    """It selects columns by signal, because Qt's own way visits every row of them."""

    picked = Signal(int, Qt.KeyboardModifier)
    menu_asked = Signal(int, QPoint)

    def __init__(self, cells: CellsModel) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._cells = cells
        self.selected: set[int] = set()
        self.setAccessibleName(_("Columns"))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._ask_menu)
        usual = f"{_(KIND_TITLES[Kind.CATEGORY])} · {_('Left out')}"
        self.setDefaultSectionSize(QFontMetrics(self._small()).horizontalAdvance(usual) + LARGE + 2)

    def fitting_width(self, column: int) -> int:
        texts = [self._cells.cell(row, column).text[:_FITTED_LETTERS] for row in range(min(12, self._cells.rowCount()))]
        name = QFontMetrics(self._bold()).horizontalAdvance(self._cells.names[column]) + LARGE
        widest = max([name, *map(self.fontMetrics().horizontalAdvance, texts)]) + 2 * SMALL + TINY
        fair_share = self.window().width() // (2 * max(self.count() - 1, 1))
        return max(self.defaultSectionSize(), min(widest, max(2 * self.defaultSectionSize(), fair_share)))

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * self.fontMetrics().height() + HISTOGRAM_HEIGHT + LARGE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        column = self.logicalIndexAt(point)
        from_left = point.x() - self.sectionViewportPosition(column)
        from_right = self.sectionSize(column) - from_left
        if column < 0 or event.button() != Qt.MouseButton.LeftButton or min(from_left, from_right) < GRIP:
            super().mousePressEvent(event)
        elif from_right < LARGE + SMALL and point.y() < LARGE + SMALL:
            self._ask_menu(point)
        else:
            self.picked.emit(column, event.modifiers())

    def paintSection(self, painter: QPainter, rect: QRect, column: int) -> None:
        palette, cells, profile = colours(), self._cells, self._cells.profile(column)
        is_target = cells.dataset is not None and cells.names[column] in cells.dataset.targets
        left_out = cells.is_left_out(column)
        ground = blend(palette.output, palette.surface, 0.1) if is_target else palette.surface
        painter.fillRect(rect, QColor(palette.accent_soft if column in self.selected else ground))
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, QColor(palette.border))
        painter.fillRect(rect.right(), rect.top(), 1, rect.height(), QColor(palette.grid))
        height = self.fontMetrics().height()
        line = QRect(rect.left() + SMALL, rect.top() + TINY, rect.width() - 2 * SMALL, height)
        name_colour = palette.muted if left_out else palette.text
        _write(painter, line.adjusted(0, 0, -LARGE + TINY, 0), cells.names[column], self._bold(), name_colour)
        icon("mdi6.chevron-down", "muted").paint(painter, QRect(line.right() - 11, line.top(), LARGE, height))
        if profile is None:
            return
        line.translate(0, height)
        kind_and_role = f"{_(KIND_TITLES[profile.kind])} · {cells.role(column)}"
        _write(painter, line, kind_and_role, self._small(), palette.problem if is_target else palette.muted)
        chart = QRect(line.left(), line.bottom() + TINY, line.width(), HISTOGRAM_HEIGHT)
        if profile.missing:
            text = _gaps_text(profile.missing, cells.table.rows if cells.table else 1)
            width = QFontMetrics(self._small()).horizontalAdvance(text) + 2
            _write(
                painter,
                QRect(chart.right() - width, chart.top() + 3, width + 2, chart.height()),
                text,
                self._small(),
                palette.warning,
            )
            chart.adjust(0, 0, -width - TINY, 0)
        if profile.kind in _WITHOUT_HISTOGRAM:
            different = _("{count:,} different").format(count=profile.distinct)
            _write(painter, chart.translated(0, 3), different, self._small(), palette.muted)
            return
        bars = palette.disabled if left_out else palette.output if is_target else palette.series[0]
        _draw_histogram(painter, QRectF(chart), profile.histogram, bars)

    def _bold(self) -> QFont:
        font = QFont(self.font())
        font.setWeight(QFont.Weight.DemiBold)
        return font

    def _small(self) -> QFont:
        font = QFont(self.font())
        font.setPointSizeF(0.9 * font.pointSizeF())
        return font

    def _ask_menu(self, point: QPoint) -> None:
        if (column := self.logicalIndexAt(point)) >= 0:
            self.menu_asked.emit(column, self.viewport().mapToGlobal(point))


class RowHeader(QHeaderView):
    def __init__(self, cells: CellsModel) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._cells = cells
        self.setAccessibleName(_("Lines of the file"))
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setMinimumSectionSize(0)
        self.setDefaultSectionSize(self.fontMetrics().height() + 6)

    def sizeHint(self) -> QSize:
        digits = len(str((self._cells.table.rows if self._cells.table else 0) + 100))
        return QSize(self.fontMetrics().horizontalAdvance("0" * digits) + 2 * LARGE, 0)

    def paintSection(self, painter: QPainter, rect: QRect, row: int) -> None:
        table, dataset, row = self._cells.table, self._cells.dataset, self._cells.table_row(row)
        painter.fillRect(rect, QColor(colours().surface))
        painter.fillRect(rect.right(), rect.top(), 1, rect.height(), QColor(colours().grid))
        if table:
            painter.setPen(QColor(colours().muted))
            painter.drawText(rect.adjusted(0, 0, -SMALL, 0), RIGHT, str(table.lines[row]))
        if side := dataset and side_of(dataset.row_split, row):
            mark = QRect(rect.left() + 2, rect.top(), LARGE, rect.height())
            icon_font().icon(side.icon, color=side.colour()).paint(painter, mark)


def _draw_histogram(painter: QPainter, area: QRectF, counts: Sequence[int], colour: str) -> None:
    """A header is one widget for thousands of columns, so it cannot hold a plot for each."""
    step, highest = area.width() / max(len(counts), _FEWEST_BINS), max(counts, default=0)
    for place, count in enumerate(counts):
        if count:
            height = max(1.0, area.height() * count / highest)
            bar = QRectF(area.left() + place * step, area.bottom() - height, max(1.0, step - 1), height)
            painter.fillRect(bar, QColor(colour))


def _gaps_text(count: int, rows: int) -> str:
    if count < 1000:
        return ngettext("{count} gap", "{count} gaps", count).format(count=count)
    return _("{share:.0%} gaps").format(share=max(0.01, count / rows))


def _write(painter: QPainter, area: QRect, text: str, font: QFont, colour: str) -> None:
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(area, LEFT, QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, area.width()))
