"""The templates of the script and the report."""

import pprint
from functools import partial
from typing import Any

import jinja2

from engine.home import RESOURCES
from engine.language import _, current_language, grouped

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(RESOURCES / "templates"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.filters["literal"] = partial(pprint.pformat, width=110, compact=True, sort_dicts=False)


def fill_template(name: str, /, **values: Any) -> str:
    """An .html template escapes every value. A script's template passes what users wrote through `literal`."""
    return _ENVIRONMENT.get_template(name).render(_=_, grouped=grouped, language=current_language(), **values)
