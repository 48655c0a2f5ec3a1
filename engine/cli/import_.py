from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine import api
from engine.cli.console import Result
from engine.cli.options import check_output
from engine.graph.notation import write_notation
from engine.importers.load import import_model
from engine.language import N_, _

HELP = N_("Turn a Keras or ONNX model into blocks with their weights.")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help=_("a .onnx, .keras or .h5 file"))
    parser.add_argument("-o", "--output", metavar="M.nbmodel", type=Path, required=True, help=_("the model to write"))
    about = _("the value that a picture model takes for white")
    parser.add_argument("--white", type=int, choices=(1, 255), help=about)


def run(options: Namespace) -> Result:
    check_output(options.output, (".nbmodel",), options.file)
    model = import_model(options.file)
    if options.white:
        model = model.with_white(options.white)
    api.save(model, options.output)
    notation, schema = write_notation(model.graph), model.schema
    facts = {
        "network": notation,
        "parameters": model.network.parameter_count,
        "input_shape": schema.input_shapes[0],
        "output_shape": schema.output_shape,
        "output": str(options.output),
    }
    notices = []
    if schema.by_position:
        notice = _("The model takes a table's numeric columns in order. It needs {count}.")
        notices.append(notice.format(count=len(schema.inputs)))
    return Result(facts, [notation, _("Weights: {parameters:,}. Saved {output}.").format(**facts)], notices)
