"""The network as one slim row of coloured chips, which stands in for the canvas while the tabs need the room."""

from dataclasses import dataclass
from itertools import pairwise

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QAbstractButton

from designer.canvas.faces import Face, blocks_text, facts_of
from designer.document.document import Document
from designer.document.graph_editor import graph_editor
from designer.look.theme import CENTRE, ICON_SIZE, LARGE, LEFT, MEDIUM, RADIUS, SMALL, TINY, colours, icon
from designer.widgets.labels import tooltip
from engine.blocks.base import Role
from engine.graph.levels import members_on
from engine.language import _


@dataclass(frozen=True)
class Chip:
    text: str
    role: Role
    follows: bool = True
    """Whether the chip on its left feeds it. Otherwise the two are on parallel branches."""


def _described(face: Face) -> str:
    """A group's name may end in a number, which would run into its count of blocks."""
    return f"{face.title} ({face.line})" if face.kind == "group" else f"{face.title}  {face.line}"


class NetworkStrip(QAbstractButton):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.setText(_("Edit the network"))
        self.setAccessibleName(self.text())
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFixedHeight(self.fontMetrics().height() + 2 * MEDIUM)
        document.network_changed.connect(self._read_network)
        self._read_network()

    def sizeHint(self) -> QSize:
        return QSize(0, self.height())

    def showEvent(self, event: QShowEvent) -> None:
        self._read_network()

    def chips(self) -> list[Chip]:
        """As much as fits: each block with its settings, or else its name, or else only the first and last blocks."""
        room = self._invitation().left() - 2 * MEDIUM
        faces = list(zip(self._faces, self._follows, strict=True))
        names = [Chip(face.title, face.role, follows) for face, follows in faces]
        choices = [[Chip(_described(face), face.role, follows) for face, follows in faces], names]
        for kept in range(min((len(names) - 1) // 2, room // (4 * LARGE)), 0, -1):
            choices.append([*names[:kept], Chip(blocks_text(len(names) - 2 * kept), "hidden"), *names[-kept:]])
        fitting = (chips for chips in choices if sum(self._width(chip) + LARGE for chip in chips) <= room)
        return next(fitting, choices[-1])

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = colours()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.hover if self.underMouse() or self.hasFocus() else theme.canvas))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            left = MEDIUM
            for number, chip in enumerate(self.chips()):
                area = QRect(left, SMALL, self._width(chip), self.height() - 2 * SMALL)
                if number:
                    joint = "mdi6.chevron-right" if chip.follows else "mdi6.drag-vertical-variant"
                    icon(joint, "muted").paint(painter, self._square(left - LARGE, LARGE))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(getattr(theme, chip.role)))
                painter.drawRoundedRect(area, RADIUS, RADIUS)
                painter.setPen(QColor(theme.on_block))
                painter.drawText(area, CENTRE | Qt.TextFlag.TextSingleLine, chip.text)
                left = area.right() + 1 + LARGE
            area, mark = self._invitation(), "mdi6.alert-outline" if self._has_problem else "mdi6.pencil-outline"
            ink = "warning" if self._has_problem else "accent"
            icon(mark, ink).paint(painter, self._square(area.left(), ICON_SIZE))
            painter.setPen(QColor(getattr(theme, ink)))
            painter.drawText(area.adjusted(ICON_SIZE + TINY, 0, 0, 0), LEFT, self.text())

    def _square(self, left: int, side: int) -> QRect:
        return QRect(left, (self.height() - side) // 2, side, side)

    def _width(self, chip: Chip) -> int:
        return self.fontMetrics().horizontalAdvance(chip.text) + 2 * SMALL

    def _invitation(self) -> QRect:
        width = ICON_SIZE + TINY + self.fontMetrics().horizontalAdvance(self.text()) + MEDIUM
        return QRect(self.width() - width, 0, width, self.height())

    def _read_network(self) -> None:
        shown = self.isVisible()  # Editing on the canvas does not pay for a strip that nobody sees.
        graph = self._document.network.graph
        members = members_on(graph, None) if shown else {}
        self._faces = list(facts_of(graph_editor(self._document)).faces(members).values()) if shown else []
        self._follows = [
            any(source in before for node in nodes for source in graph.sources(node))
            for before, nodes in pairwise([[], *members.values()])
        ]
        self._has_problem = any(face.fault for face in self._faces)
        spoken = "\n".join(face.spoken() for face in self._faces)
        self.setAccessibleDescription(spoken)
        self.setToolTip(tooltip(spoken))
        self.update()
