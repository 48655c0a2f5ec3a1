"""The formats that a model can be exported to. Each writer is imported only when it is used."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.data.table import Table
from engine.errors import UserError
from engine.filesystem import atomic_write, refuse_overwriting
from engine.language import N_, _
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import Kind

if TYPE_CHECKING:
    from engine.evaluation.run import Run
    from engine.model import Model

EXPORTS = {
    ".nbmodel": N_("Neuroblocks model"),
    ".onnx": N_("ONNX model"),
    ".keras": N_("Keras model"),
    ".py": N_("Python script"),
    ".xlsx": N_("Workbook with formulas"),
    ".html": N_("Report"),
}
"""Each suffix with its untranslated title."""
MOST_WORKBOOK_WEIGHTS = 250_000
WITH_RANGES = (".xlsx", ".py", ".onnx", ".keras")
NOT_FOR_FORECASTS = (".keras", ".xlsx")


def export_model(
    model: Model,
    path: Path,
    run: Run | None = None,
    dataset: Dataset | Table | None = None,
    report: ProgressCallback = ignore,
    rows: int = 0,
    share: float | None = None,
) -> tuple[str, ...]:
    """Write the format that the suffix names, and return notices. Only the report uses `run`, `dataset` and `rows`.

    With a `share`, each number comes with a range that holds that share of true values.
    """
    suffix = path.suffix.lower()
    if suffix not in EXPORTS:
        message = _("Cannot export a model as {name}. End the name with one of: {suffixes}.")
        raise UserError(message.format(name=path.name, suffixes=", ".join(EXPORTS)))
    if rows < 0 or (rows and suffix != ".html"):
        raise UserError(_("Only a report lists rows of the data, and their number must be above 0."))
    if share is not None:
        _require_ranges(model, suffix, share)
    table = dataset.table if isinstance(dataset, Dataset) else dataset
    refuse_overwriting(path, table.path if table else None)
    if suffix == ".nbmodel":
        from engine.files.model_file import save_model

        save_model(model, path)
        return ()
    _refuse_finders(model, suffix)
    if model.schema.history and suffix in NOT_FOR_FORECASTS:
        message = _("A forecast cannot be exported as {suffix}. Export it as .py or .onnx, or save its future rows.")
        raise UserError(message.format(suffix=suffix))
    if suffix != ".html":
        _refuse_tokenizers(model)
    with atomic_write(path) as scratch:
        if suffix == ".html":
            from engine.exporters.report import write_report

            return write_report(model, scratch, run, dataset, report, rows)
        import_module(f"engine.exporters.{suffix[1:]}_file").write(model, scratch, *[share] * (share is not None))
    return _notices(model, suffix, share)


def _require_ranges(model: Model, suffix: str, share: float) -> None:
    from engine.prediction.predictions import require_ranges

    require_ranges(model, share)
    if suffix not in WITH_RANGES:
        raise UserError(_("Only these exports take a range: {suffixes}.").format(suffixes=", ".join(WITH_RANGES)))


def _refuse_finders(model: Model, suffix: str) -> None:
    """Oddness takes a pass through the network for each column, and a Keras model ends where the network does."""
    if model.named_task is Task.ANOMALIES and suffix != ".html":
        message = _(
            "A model that finds odd rows cannot be exported as {suffix}. Save it as .nbmodel, or save a report."
        )
        raise UserError(message.format(suffix=suffix))
    if model.named_task is Task.SEGMENTS and suffix == ".keras":
        raise UserError(_("A Keras model cannot assign segments. Export this model as .py, .onnx or .xlsx instead."))


def _refuse_tokenizers(model: Model) -> None:
    from engine.encoders.tokenizer import TokenEncoder

    for encoder in model.schema.inputs:
        if isinstance(encoder, TokenEncoder):
            message = _(
                "This format has no tokenizer, so it cannot read the column {name} for the pretrained network. "
                "Export the model as .nbmodel instead."
            )
            raise UserError(message.format(name=encoder.name))


def _notices(model: Model, suffix: str, share: float | None) -> tuple[str, ...]:
    notices = []
    if model.schema.media and model.schema.media.kind is Kind.SOUND:
        notices.append(_("The export takes a prepared waveform or spectrogram, not a sound file."))
    if suffix == ".onnx" and model.schema.history:
        notices.append(_("The ONNX model takes values at even steps. A .py export makes them of rows: encode(rows)."))
    if suffix == ".onnx" and model.schema.text_names:
        notices.append(_("The ONNX model takes texts encoded. Export a .py file too, and use its encode_texts(rows)."))
    if suffix == ".keras":
        notices.append(_("The Keras model takes encoded rows. Export a .py file too, and use its encode(rows)."))
        if share is not None:
            notices.append(
                _("It gives three numbers for each target: the answer, then the low and the high end of its range.")
            )
        if model.threshold != 0.5:
            message = _("It gives probabilities: choose the second class when its probability is above {threshold}.")
            notices.append(message.format(threshold=model.threshold))
        elif len(model.rule.weights) > 2:
            message = _("It gives probabilities: multiply them by {weights}, and choose the class with the largest.")
            notices.append(message.format(weights=list(model.rule.weights)))
    return tuple(notices)
