"""All that is drawn of one model at one moment."""

from dataclasses import dataclass

import numpy as np

from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.encoders.previews import Image, is_pictured, slots_preview
from engine.encoders.transform import decode_numbers, encode_inputs, true_answers
from engine.formatting import answer_text
from engine.jit.kernel import Floats
from engine.model import Model
from engine.teaching.changed_pictures import changed_pictures
from engine.teaching.decision_surface import DecisionMap, Plane, Window, choose_plane, decision_map
from engine.teaching.health import Health, layer_health
from engine.teaching.layers import UnitLayer, folded, unit_layers
from engine.teaching.probe_rows import TRAINING, VALIDATION, ProbeRows, take_probe_rows
from engine.teaching.steps import Steps, follow_steps, steppers
from engine.training.recipe import LossName


@dataclass(frozen=True)
class Focus:
    """What the viewer has chosen: a row of the table, the map's columns and range, and whether to examine layers."""

    row: int = 0
    axes: tuple[str, ...] = ()
    window: Window | None = None
    health: bool = False
    stepper: int | None = None
    """Which of the recurrent and attention blocks to follow step by step, if any."""


@dataclass(frozen=True, eq=False)
class Scene:
    """`outputs` is what each block puts out for the chosen row, whose slots are `values`.

    Without data that suits the model there are no `probe_rows`, and the row is all zeros. `scores` holds the accuracy
    or R² of the training rows and then of any validation rows. Control rows are never scored here, because a score
    that can be watched is a score that chooses.
    """

    model: Model
    layers: dict[str, UnitLayer]
    shown: dict[str, UnitLayer]
    """Those of `layers` that a picture of the whole network has room for."""
    probe_rows: ProbeRows | None
    values: Floats
    outputs: dict[str, Floats]
    answers: Floats
    answer: str
    truth: str
    scores: tuple[float, ...]
    map: DecisionMap | None
    health: dict[str, Health]
    steps: Steps | None
    changed: dict[str, list[Image]]
    """The row's picture as each block that changes it gives it in training."""
    dataset: Dataset | None
    row: int
    loss: LossName | None


class SceneBuilder:
    """Makes scenes, and keeps what the models of one run have in common. Use it from one thread at a time."""

    def __init__(self, model: Model, dataset: Dataset | None) -> None:
        self._schema, self._graph, self._origin, self._dataset = model.schema, model.graph, model.origin, dataset
        self._layers = unit_layers(model)
        self._shown = folded(self._layers, model.graph)
        self._probe_rows = take_probe_rows(model, dataset) if dataset else None
        self._focus: Focus | None = None
        self._plane: Plane | None = None
        self._row = 0
        self._changed: dict[str, list[Image]] = {}
        self._values, self._truth = np.zeros((1, model.schema.slot_count), np.float32), ""
        encoder, history = model.schema.history, dataset.periods.history if dataset and dataset.periods else None
        if encoder and history and encoder.format == history.format:  # The latest window of the first series.
            self._values = encoder.encode(history.grid, history.grid.ends[:1]).values

    def suits(self, model: Model, dataset: Dataset | None) -> bool:
        same_design = model.schema is self._schema and model.graph is self._graph
        return same_design and model.origin == self._origin and dataset is self._dataset

    def scene(self, model: Model, focus: Focus, loss: LossName | None = None) -> Scene:
        if focus != self._focus:
            self._refocus(focus)
            self._changed = changed_pictures(model, self._values) if is_pictured(model.schema) else {}
        probe_rows, values = self._probe_rows, self._values
        # Weights typed by hand, or about to diverge, may overflow. The views show that as it is.
        with np.errstate(all="ignore"):
            answers = model.answers(values)
            outputs = {key: output[0] for key, output in model.activations(values).items()}
            return Scene(
                model,
                self._layers,
                self._shown,
                probe_rows,
                values[0],
                outputs,
                answers[0],
                _answer(model, answers),
                self._truth,
                _scores(model, probe_rows) if probe_rows else (),
                decision_map(model, self._plane) if self._plane else None,
                layer_health(model, probe_rows, loss) if probe_rows and focus.health else {},
                _steps(model, outputs, focus.stepper),
                self._changed,
                self._dataset,
                self._row,
                loss,
            )

    def _refocus(self, focus: Focus) -> None:
        self._focus, schema = focus, self._schema
        if self._probe_rows is None or self._dataset is None:
            return
        table = self._dataset.table
        row = np.array([min(focus.row, table.rows - 1)])
        if schema.media and table.files and table.files.paths[row[0]] is None:
            row = self._dataset.split.training[:1]
        self._row, self._values = int(row[0]), encode_inputs(schema, table, row).values
        self._plane = choose_plane(schema, self._probe_rows, focus.axes, focus.window)
        truth = np.nan if self._probe_rows.targets is None else true_answers(schema, table, row)[0, 0]
        if schema.classes:
            self._truth = schema.classes[int(truth)] if truth >= 0 else ""
        else:
            self._truth = "" if np.isnan(truth) else answer_text(truth)


def sample_preview(scene: Scene, layer: UnitLayer) -> Image | None:
    """The row's picture or sound as Input takes it, or as an autoencoder's Output gives it back."""
    schema = scene.model.schema
    is_sample = layer.role == "input" or (layer.role == "output" and schema.task is Task.AUTOENCODER)
    return slots_preview(schema, np.nan_to_num(scene.outputs[layer.key]).reshape(-1)) if is_sample else None


def _steps(model: Model, outputs: dict[str, Floats], chosen: int | None) -> Steps | None:
    if chosen is None or not (found := list(steppers(model))):
        return None
    return follow_steps(model, outputs, found[min(chosen, len(found) - 1)])


def _answer(model: Model, answers: Floats) -> str:
    if model.schema.task in (Task.AUTOENCODER, Task.FORECAST):
        return ""
    if model.schema.classes:
        return model.schema.classes[model.labels(answers)[0]]
    return answer_text(decode_numbers(model.schema, answers.reshape(1, -1))[0, 0])


def _scores(model: Model, probe_rows: ProbeRows) -> tuple[float, ...]:
    if model.schema.by_position:
        return ()
    answers = model.answers(probe_rows.values)
    wanted = model.features(probe_rows.values) if probe_rows.targets is None else probe_rows.targets
    sides = [rows for part in (TRAINING, VALIDATION) if (rows := probe_rows.parts == part).any()]
    if model.context.classifies:
        right = model.labels(answers) == wanted[:, 0]
        return tuple(float(right[rows].mean()) for rows in sides)
    errors = np.square(answers - wanted)
    return tuple(1 - float(errors[rows].mean() / (wanted[rows].var(axis=0).mean() or 1)) for rows in sides)
