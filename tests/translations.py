"""Brings each .po file up to date with the source, and compiles it: `python -m tests.translations`."""

import io
import re
from datetime import UTC, datetime
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from engine.language import FOLDER, LANGUAGES

ROOT = Path(__file__).parent.parent
SOURCES = {"engine": ("**.py", "python"), "designer": ("**.py", "python"), "resources": ("templates/*", "jinja2")}
TRANSLATED = [code for code in LANGUAGES if code != "en"]
UNUSED_HEADERS = re.compile(rb'^"(Project-Id|Report-Msgid|POT?-|Last-Tr|Language-Team|Generated).*\n', re.MULTILINE)


def source_texts():
    """Everything that the source passes to `_`, `N_` or `ngettext`."""
    template = Catalog()
    for folder, method in SOURCES.items():
        options = {"templates/*": {"silent": "false"}}
        found = extract_from_dir(ROOT / folder, [method], options, comment_tags=["Translators:"])
        for name, _line, text, comments, _context in found:
            template.add(text, locations=[(f"{folder}/{name}", None)], auto_comments=comments)
    return template


def read(language):
    with (FOLDER / f"{language}.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def forms_of(text):
    return list(text) if isinstance(text, tuple | list) else [text]


def untranslated(catalog):
    return [message for message in catalog if message.id and (message.fuzzy or not all(forms_of(message.string)))]


def write(catalog, language):
    for message in catalog:
        # Babel takes the % in {share:.0%} for an old-style field.
        message.flags &= {"fuzzy"}
    written = io.BytesIO()
    write_po(written, catalog, width=0, ignore_obsolete=True)
    (FOLDER / f"{language}.po").write_bytes(UNUSED_HEADERS.sub(b"", written.getvalue()))
    catalog.creation_date = datetime(1970, 1, 1, tzinfo=UTC)  # So that the same texts give the same bytes.
    with (FOLDER / f"{language}.mo").open("wb") as file:
        write_mo(file, catalog)


def main():
    template = source_texts()
    for language in TRANSLATED:
        is_new = not (FOLDER / f"{language}.po").exists()
        catalog = Catalog(language, header_comment="", fuzzy=False) if is_new else read(language)
        catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
        write(catalog, language)
        for message in untranslated(catalog):
            print(f"{language}.po lacks: {message.id!r}")


if __name__ == "__main__":
    main()
