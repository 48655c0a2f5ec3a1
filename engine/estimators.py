"""A classifier and a regressor for scikit-learn's pipelines. Only this module needs scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from engine import api
from engine.arrays import Array
from engine.data.choices import DataSettings, SplitSettings, Task
from engine.data.table import table_from_columns
from engine.encoders.transform import decode_numbers
from engine.errors import UserError
from engine.readers.cells.cell_format import Kind
from engine.settings import with_values
from engine.training.recipe import TrainingSettings

_MOST_SEED = 2**31 - 1


class _Network(BaseEstimator):
    """`net` is a network in the text notation. None leaves it, or any other setting, to the recipe."""

    def __init__(
        self,
        net: api.Net | None = None,
        *,
        recipe: str = "auto",
        epochs: int | None = None,
        batch_size: int | None = None,
        optimizer: str | None = None,
        learning_rate: float | None = None,
        loss: str | None = None,
        weight_decay: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.net = net
        self.recipe = recipe
        self.epochs = epochs
        self.batch_size = batch_size
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.loss = loss
        self.weight_decay = weight_decay
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _columns(self, rows: Any, reset: bool) -> dict[str, Any]:
        """A frame keeps its labels, dates and text. Anything else must hold numbers."""
        if hasattr(rows, "columns"):
            validate_data(self, rows, reset=reset, skip_check_array=True)
            columns = [rows[name] for name in rows.columns]
        else:
            fewest = 2 if reset else 1
            columns = validate_data(self, rows, reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=fewest).T
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(len(columns))])
        return dict(zip(names, columns, strict=True))

    def _train(self, rows: Any, target: Array, task: Task) -> None:
        columns = self._columns(rows, reset=True)
        check_consistent_length(rows, target)
        name = "target"
        while name in map(str.casefold, columns):
            name += "_"
        values = self.get_params()
        net, state = values.pop("net"), values.pop("random_state")
        seed = int(state if isinstance(state, int | np.integer) else check_random_state(state).randint(_MOST_SEED))
        # The caller chose the columns and holds the test rows, so nothing is left out or kept for control.
        settings = DataSettings(
            targets=(name,),
            task=task,
            included=tuple(columns),
            kinds={} if hasattr(rows, "columns") else dict.fromkeys(columns, Kind.NUMBER),
            split=SplitSettings(control=0, seed=seed, shuffle=True),
        )
        try:
            training = with_values(TrainingSettings(), values | {"seed": seed})
            self.model_ = api.fit(api.plan(api.read({**columns, name: target}), settings, training, net)).model
        except UserError as error:
            raise ValueError(str(error)) from error

    def _answers(self, rows: Any) -> Array:
        check_is_fitted(self)
        model, encoded = self.model_.encode(table_from_columns(self._columns(rows, reset=False)))
        return model.answers(encoded.values)


class NeuroblocksClassifier(ClassifierMixin, _Network):
    """After `fit`, `model_` can be saved, exported and opened in the window. Its classes index `classes_`."""

    def fit(self, X: Any, y: Any) -> Self:
        y = validate_data(self, y=y)
        check_classification_targets(y)
        self.classes_, indices = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, so there is nothing to learn.")
        self._train(X, indices, Task.CLASSIFICATION)
        return self

    def predict_proba(self, X: Any) -> Array:
        answers = self._answers(X)
        probabilities = np.zeros((len(answers), len(self.classes_)))
        probabilities[:, [int(name) for name in self.model_.schema.classes]] = answers
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class NeuroblocksRegressor(RegressorMixin, _Network):
    """After `fit`, `model_` can be saved, exported and opened in the window."""

    def fit(self, X: Any, y: Any) -> Self:
        self._train(X, validate_data(self, y=y, y_numeric=True), Task.REGRESSION)
        return self

    def predict(self, X: Any) -> Array:
        answers = self._answers(X)
        return decode_numbers(self.model_.schema, answers)[:, 0].astype(np.float64)
