"""Random clicks, drags and keys on whatever a part of the window shows. Each function tells what it did."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLineEdit,
    QScrollArea,
    QScrollBar,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from designer.canvas.cards import BODY, IN_PORT, OUT_PORT

Key, LEFT, NO_KEYS = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
KEYS = (
    *(Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right, Key.Key_Home, Key.Key_End),
    *(Key.Key_Return, Key.Key_Space, Key.Key_Escape, Key.Key_Delete),
)
TYPED = ("", "0", "1", "2", "3", "7", "-1", "0.3", "0,5", "1e999", "nan", "99999999999", "<b>x", "plus", "2024-02-30")
CONTROLS = (QAbstractButton, QComboBox, QLineEdit, QAbstractSlider, QTabBar)


def use_a_control(chance, area, used):
    controls = [each for each in _on_show(area) if isinstance(each, CONTROLS) and not isinstance(each, QScrollBar)]
    if not controls:
        return None
    control, told = _choose(chance, controls, used)
    control.setFocus()
    if isinstance(control, QLineEdit):
        control.selectAll()
        QTest.keyClick(control, Key.Key_Delete)
        QTest.keyClicks(control, text := chance.choice(TYPED))
        QTest.keyClick(control, Key.Key_Return)
        return f"{told} {text!r}"
    if isinstance(control, QAbstractButton):
        control.click()
    else:
        _press_keys(control, chance.choices(KEYS[:6], k=chance.randint(1, 3)))
    return told


def point_at_a_view(chance, area, used):
    """Tables, plots, the canvas and all else that takes the mouse in its own way."""
    views = [each for each in _on_show(area) if _is_a_view(each)]
    if not views:
        return None
    view, told = _choose(chance, views, used)
    surface = view.viewport() if isinstance(view, QAbstractScrollArea) else view
    start, end = _point(chance, view, surface), _point(chance, view, surface)
    gesture = chance.choice(("click", "click", "double click", "drag", "drag", "menu", "keys"))
    if gesture == "keys":
        view.setFocus()
        _press_keys(view, chance.choices(KEYS, k=3))
    elif gesture == "menu":
        place = surface.mapToGlobal(start)
        QApplication.sendEvent(surface, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, start, place))
    else:
        end = end if gesture == "drag" else start
        QTest.mousePress(surface, LEFT, NO_KEYS, start)
        QTest.mouseMove(surface, end)
        QTest.mouseRelease(surface, LEFT, NO_KEYS, end)
        if gesture == "double click":
            QTest.mouseDClick(surface, LEFT, NO_KEYS, start)
    return f"{gesture} on {told} at {start.toTuple()}"


def choose_by_keys(chance, popup):
    _press_keys(popup.focusWidget() or popup, [*[Key.Key_Down] * chance.randrange(12), Key.Key_Return])


def _choose(chance, widgets, used):
    """`used` counts the uses of each control by name. The seldom used are favoured, to get past the obvious ones."""
    names = [f"{type(each).__name__} {each.accessibleName() or each.property('text')!r}" for each in widgets]
    [(widget, name)] = chance.choices(list(zip(widgets, names, strict=True)), [1 / (1 + used[n]) for n in names])
    used[name] += 1
    return widget, name


def _press_keys(widget, keys):
    for key in keys:
        if isValid(widget) and widget.isVisible():
            QTest.keyClick(widget, key)


def _on_show(area):
    return [each for each in area.findChildren(QWidget) if each.isVisible() and each.isEnabled()]


def _is_a_view(widget):
    if isinstance(widget, QAbstractScrollArea):
        return not isinstance(widget, QScrollArea)
    return any("mousePressEvent" in vars(kind) for kind in type(widget).__mro__ if "designer" in kind.__module__)


def _point(chance, view, surface):
    """On the canvas, mostly a card or one of its ports."""
    cards = list(view.sheet.cards.values()) if hasattr(view, "sheet") and hasattr(view.sheet, "cards") else []
    if cards and chance.random() < 0.8:
        return view.mapFromScene(chance.choice(cards).pos() + chance.choice((BODY.center(), IN_PORT, OUT_PORT)))
    return QPoint(chance.randint(1, max(1, surface.width())), chance.randint(1, max(1, surface.height())))
