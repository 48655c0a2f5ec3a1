import pytest

from tests.support.canvas import Desk


@pytest.fixture
def desk(qtbot, document):
    desk = Desk(document, '["Input", "Dense", "Output"]')
    qtbot.addWidget(desk)
    return desk
