"""The pages of the manual, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(name):
    return PAGES[name].read_text(encoding="utf-8")


def examples(name, *languages):
    """The page's fenced blocks in these languages, in order, each as (language, text)."""
    return [block for block in FENCED.findall(text_of(name)) if block[0] in languages]
