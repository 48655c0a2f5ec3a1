"""Brings the content of a file from an earlier format version up to date. Content is plain JSON data here."""

from typing import Any

Content = dict[str, Any]


def migrate(content: Content, version: int) -> Content:
    """`content` is a model or a project, or holds a model as an export does. It is changed in place."""
    holders = [content, *content.get("runs", ())]
    models = [content, *(holder.get(name) for holder in holders for name in ("model", "start"))]
    for model in (model for model in models if model and "schema" in model):
        for step in _MODEL_STEPS[version - 1 :]:
            step(model)
    if version == 1 and "data_settings" in content:
        settings = [holder["data_settings"] for holder in holders]
        for own in settings:
            if content.get("runs"):
                _pin_split(own["split"])
            if any(other.get("labels") for other in settings):
                own.setdefault("read", {})["one_header_row"] = True
    return content


def _pin_split(split: Content) -> None:
    """Version 1 looked for no groups or time column. A trained project keeps its split, so its runs stay comparable."""
    split["keep_copies"] = True
    if not split.get("order"):
        split["file_order"] = split.get("in_order", False)
        split["shuffle"] = not (split["file_order"] or split.get("group"))


def _model_to_version_2(model: Content) -> None:
    """Version 1 had one Input block, one encoder for numbers and dates, a bare threshold, and untyped scores."""
    schema, context = model["schema"], model["context"]
    for encoder in schema["inputs"]:
        encoder["type"] = encoder.pop("kind", encoder["type"])
    for column in (*schema["inputs"], *schema.get("targets", ())):
        if "spelling" in column:  # Pictures and sounds have none.
            column["cell_format"] = column.pop("spelling")
    schema["input_blocks"] = [{"encoders": schema.pop("inputs"), "shape": schema.pop("shape", None)}]
    context["input_shapes"] = [context.pop("input_shape")]
    if (threshold := model.pop("threshold", 0.5)) != 0.5:
        model["rule"] = {"weights": [threshold, 1 - threshold]}
    if scores := model.pop("scores", None):
        model["scorecard"] = {"training": scores.pop("course", None), "assessment": scores}


_MODEL_STEPS = (_model_to_version_2,)
