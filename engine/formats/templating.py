"""The templates of the script and the report."""

import pprint
from functools import partial
from typing import Any

import jinja2

import resources
from engine.language import _


def fill_template(name: str, /, **values: Any) -> str:
    """In an .html template every value is escaped. In any other, the template must quote what users wrote."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.FOLDER / "templates"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = partial(pprint.pformat, width=110, compact=True, sort_dicts=False)
    return environment.get_template(name).render(_=_, **values)
