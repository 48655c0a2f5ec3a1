import numpy as np
import pytest

from engine.teaching import toys
from engine.teaching.checks import plan_of
from engine.teaching.exercises import points_exercise


def test_xor_is_the_truth_table():
    assert toys.as_text(toys.TOYS["xor"].points()) == "x1,x2,class\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"


@pytest.mark.parametrize("name", toys.TOYS)
@pytest.mark.parametrize(("size", "noise"), [(4, 0), (41, 0), (1000, 1)])
def test_every_toy_reaches_the_network_as_one_unscaled_feature_for_each_column(name, size, noise):
    points = toys.TOYS[name].points(size, noise)
    assert np.array_equal(toys.from_text(toys.as_text(points)), points)
    plan = plan_of(points_exercise(points, None, None))
    assert plan.dataset.table.rows == size
    assert plan.schema.feature_names() == toys.columns_of(points)[:-1]
    assert {(column.slots[0].centre, column.slots[0].scale) for column in plan.schema.inputs} == {(0, 1)}


@pytest.mark.parametrize(
    "text",
    ["", "a,b\n1,2\n", "x,y\n1\n", "x,y\n1,cat\n", "x,y\n1,nan\n", "x,y\n", "x1,x2,class\n1,2,-1\n", "x,y\n1.2345,1\n"],
)
def test_other_tables_are_not_taken_for_points(text):
    assert toys.from_text(text) is None
