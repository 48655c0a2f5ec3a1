import re

import numpy as np
import pytest

from engine.data.choices import Task
from engine.data.prepare import prepare_dataset
from engine.errors import UserError
from engine.readers.cells.cell_format import Kind
from engine.readers.media_tables import open_data
from engine.samples import FOLDER, SAMPLES, find_sample
from tests.support.datasets import customers, dataset_of
from tests.support.languages import speaking

ROWS = 200
NOISE = np.random.default_rng(1).normal(size=ROWS).round(3).tolist()


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_each_sample_proposes_its_target(sample):
    dataset = prepare_dataset(open_data(sample.path))
    assert dataset.targets == (sample.target,)
    assert dataset.task is (Task.REGRESSION if sample.name in ("diabetes", "sales", "orders") else Task.CLASSIFICATION)
    assert dataset.proposed_shape == ((8, 8, 1) if sample.name == "digits" else None)
    assert not dataset.left_out
    assert any(sample.target in notice for notice in dataset.notices)


@pytest.mark.parametrize("copy", sorted((FOLDER / "ru").iterdir()), ids=lambda copy: copy.stem)
def test_a_russian_sample_is_the_same_job_in_russian(copy):
    sample = find_sample(copy.stem)
    with speaking("ru"):
        assert sample.local_path == copy
    english, russian = (prepare_dataset(open_data(path)) for path in (sample.path, copy))
    assert russian.task is english.task and not russian.left_out
    assert russian.table.names.index(*russian.targets) == english.table.names.index(*english.targets)
    facts = ([(one.kind, one.distinct, one.missing, one.mean) for one in own.columns] for own in (english, russian))
    assert next(facts) == next(facts)
    assert not re.search("[a-z]", copy.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("answer", range(10), Task.CLASSIFICATION),
        ("answer", [3, 250], Task.CLASSIFICATION),
        ("label", range(40), Task.CLASSIFICATION),
        ("price", range(1, 9), Task.REGRESSION),
        ("answer", [100, 250, 400, 990], Task.REGRESSION),
        ("answer", [0.5, 1.5, 2.5], Task.REGRESSION),
    ],
)
def test_digit_labels_are_classes_and_prices_are_numbers(name, values, task):
    assert dataset_of({"x": NOISE, name: np.resize(list(values), ROWS).tolist()}).task is task


def test_a_target_is_named_in_any_case_or_by_position_and_several_are_numbers():
    dataset = dataset_of(customers(), targets=(" SPEND ", "2"))
    assert (dataset.targets, dataset.task) == (("spend", "tenure"), Task.REGRESSION)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"targets": ("chrun",)}, "nearest match for chrun is churn"),
        ({"targets": ("plan",), "task": Task.REGRESSION}, "does not hold numbers"),
        ({"targets": ("joined",)}, "holds dates"),
        ({"targets": ("spend",), "task": Task.CLASSIFICATION}, "too many for classes"),
        ({"targets": ("customer_id",)}, "too many for classes"),
        ({"targets": ("plan", "churn"), "task": Task.CLASSIFICATION}, "one target"),
        ({"targets": ("churn",), "ignored": tuple("123456")}, "No column is left"),
    ],
)
def test_impossible_settings_say_why(settings, words):
    with pytest.raises(UserError, match=words):
        dataset_of(customers(), **settings)


@pytest.mark.parametrize("name", ["class", "verdict"])
def test_a_file_of_one_class_is_refused_rather_than_given_another_target(name):
    with pytest.raises(UserError, match=f"{name} has only one value"):
        dataset_of({"a": NOISE, "b": NOISE[::-1], name: ["yes"] * ROWS})


def test_useless_columns_are_left_out_visibly_and_reversibly():
    notes = [f"{number} Mill Road, Leeds" for number in range(ROWS)]
    columns = {"row": range(ROWS), "note": notes, "country": ["NL"] * ROWS, **customers()}
    dataset = dataset_of(columns)
    assert list(dataset.left_out) == ["row", "note", "country", "customer_id"]
    assert all(any(name in notice for notice in dataset.notices) for name in dataset.left_out)
    assert "row" in dataset_of(columns, included=("row",)).inputs
    assert dataset_of(columns, kinds={"tenure": Kind.CATEGORY}).column("tenure").kind is Kind.CATEGORY


@pytest.mark.parametrize(
    ("target", "copy"),
    [
        ("churn", lambda label: label),
        ("churn", {"Yes": "left", "No": "stayed"}.get),
        ("churn", {"Yes": 1, "No": 0}.get),
        ("churn", {"Yes": "x"}.get),
        ("spend", lambda value: value),
        ("spend", lambda value: round(value * 0.92 - 7, 2)),
        ("spend", lambda value: round(value / 10)),
        ("spend", lambda value: round(np.log(value), 4) if value > 0 else None),
    ],
)
def test_a_copy_of_the_target_is_left_out(target, copy):
    columns = customers()
    columns["other"] = [copy(value) for value in columns[target]]
    assert "copies the target" in dataset_of(columns, targets=(target,)).left_out["other"]
    assert "other" in dataset_of(columns, targets=(target,), included=("other",)).inputs


def test_a_strong_predictor_stays_with_a_notice():
    columns = customers()
    columns["estimate"] = (np.array(columns["spend"]) + np.array(NOISE)).round(1).tolist()
    columns["score"] = [
        abs(noise) * (1 if label == "Yes" else -1) for noise, label in zip(NOISE, columns["churn"], strict=True)
    ]
    for target, name in (("spend", "estimate"), ("churn", "score")):
        dataset = dataset_of(columns, targets=(target,))
        assert name in dataset.inputs
        assert any(notice.startswith(f"{name} almost decides") for notice in dataset.notices)


@pytest.mark.parametrize("celsius", [range(50), np.linspace(-40, 60, 41).tolist()])
def test_the_last_input_is_never_dropped(celsius):
    dataset = dataset_of({"celsius": celsius, "fahrenheit": [degrees * 1.8 + 32 for degrees in celsius]})
    assert (dataset.inputs, dataset.task) == (("celsius",), Task.REGRESSION)


def test_a_truth_table_keeps_both_inputs_even_if_one_equals_the_answer():
    assert dataset_of({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 0, 1, 1]}).inputs == ("a", "b")


def test_sixty_four_unrelated_columns_are_no_picture():
    random = np.random.default_rng(0)
    columns = {f"x{index}": random.integers(0, 200, ROWS).tolist() for index in range(64)}
    assert dataset_of(columns | {"label": [0, 1] * 100}).proposed_shape is None


@pytest.mark.parametrize("label_first", [False, True])
def test_nameless_pixels_are_a_picture_with_the_label_at_either_end(label_first):
    *pixels, label = open_data(SAMPLES[3].path).cells.head(300).to_dict(as_series=False).values()
    dataset = dataset_of(dict(enumerate([label, *pixels] if label_first else [*pixels, label], 1)))
    assert (dataset.targets, dataset.proposed_shape) == (("1" if label_first else "65",), (8, 8, 1))


def test_an_autoencoder_leaves_the_labels_out():
    iris = open_data(SAMPLES[1].path).cells.to_dict(as_series=False)
    dataset = dataset_of(iris, task=Task.AUTOENCODER)
    assert (dataset.targets, list(dataset.left_out)) == ((), ["species"])


@pytest.mark.parametrize(
    ("header", "targets"),
    [
        ("a b c Y1 Y2", "Y1 Y2"),
        ("x1 x2 y1 y2", "y2"),
        ("churn:yes price a", "churn"),
        ("a default:yes b job:kind", "default"),
        ("a default:yes b subscribed:yes", "subscribed"),
        ("type:kind a:kind b:kind", "type"),
        ("type:kind a broken:yes", "broken"),
        ("Sales Price a", "Sales"),
        ("a home_value area:kind", "home_value"),
        ("precio a b", "precio"),
        ("minutes q1 q2 q3 q4 q5", "minutes"),
        ("v1 v2 v3 v4 v5 v6", "v6"),
    ],
)
def test_the_proposed_target_is_the_one_that_a_person_would_pick(header, targets):
    choices = {"": NOISE, "yes": ["yes", "no"], "kind": ["red", "green", "blue"]}
    generator, named = np.random.default_rng(0), (name.partition(":") for name in header.split())
    columns = {name: generator.choice(choices[kind], ROWS).tolist() for name, _colon, kind in named}
    assert dataset_of(columns).targets == tuple(targets.split())


@pytest.mark.parametrize(
    ("name", "spelling"),
    [("Contact", "u{}@example.org"), ("customer_id", "C-{}"), ("Patient No", "{}"), ("ФИО", "И{}")],
)
def test_people_who_come_back_are_left_out(name, spelling):
    dataset = dataset_of({name: [spelling.format(row % 40) for row in range(ROWS)], "x": NOISE, "y": NOISE[::-1]})
    assert dataset.inputs == ("x",)


def test_a_saved_index_with_holes_is_left_out():
    assert dataset_of({"": range(0, 3 * ROWS, 3), "x": NOISE, "y": NOISE[::-1]}).inputs == ("x",)


def test_a_column_that_is_filled_for_one_class_alone_is_left_out():
    columns = customers()
    columns["left_on"] = [f"2024-03-{1 + row % 28:02}" * (label == "Yes") for row, label in enumerate(columns["churn"])]
    assert "copies the target" in dataset_of(columns, targets=("churn",)).left_out["left_on"]


def test_copies_under_new_row_numbers_stay_on_one_side():
    split = dataset_of({"id": range(2 * ROWS), "x": NOISE * 2, "y": NOISE[::-1] * 2}).split
    assert set(split.control % ROWS).isdisjoint(split.training % ROWS)


@pytest.mark.parametrize(
    ("code", "said", "gaps"), [(-999, "-999 in x was taken for a gap", 2), (999, "x holds 999", 0)]
)
def test_a_code_for_gaps_is_pointed_out(code, said, gaps):
    dataset = dataset_of({"x": [code, code, *NOISE[2:]], "y": NOISE[::-1]})
    assert said in " ".join(dataset.notices) and dataset.column("x").missing == gaps


def test_parts_of_a_total_are_left_out_of_a_table_with_much_else_to_learn_from():
    columns = dict(zip(("cash", "card", *"abcd"), np.random.default_rng(0).integers(90, size=(6, ROWS)), strict=True))
    columns["total"] = columns["cash"] + columns["card"]
    assert dataset_of(columns).inputs == tuple("abcd")
    assert len(dataset_of(columns, included=("cash", "card")).inputs) == 6


def test_parts_of_a_total_stay_with_a_notice():
    cash, card, hour = np.random.default_rng(0).integers(90, size=(3, ROWS))
    dataset = dataset_of({"hour": hour, "cash": cash, "card": card, "total": cash + card})
    assert dataset.inputs == ("hour", "cash", "card")
    assert any("total can be worked out from cash, card." in notice for notice in dataset.notices)
