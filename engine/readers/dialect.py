"""What separates the cells of a line, and how lines become records of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from engine.errors import UserError
from engine.language import N_, _
from engine.readers import limits

if TYPE_CHECKING:
    from _csv import Reader

SEPARATOR_TITLES = {",": N_("comma"), ";": N_("semicolon"), "\t": N_("tab"), "|": N_("bar"), " ": N_("spaces")}
_NAMED = {title: mark for mark, title in SEPARATOR_TITLES.items()} | {"\\t": "\t", "space": " ", "pipe": "|"}
_COMMA_NUMBER = re.compile(r"[-+]?[\d.]+,\d+%?")
_WRAPPED = re.compile(r'"((?:[^"]|"")*+)"\n?')
_SPACED_NUMBERS = re.compile(r"[-+.\d]+ {2,}[-+.\d]+ ")
_SAMPLE_CHARACTERS = 20_000
ONE_COLUMN = "\x1f"
"""Stands for the separator of a list of sentences, whose commas and spaces separate nothing."""

csv.field_size_limit(limits.MAX_LINE)


class Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Dialect:
    separator: str
    cuts: tuple[int, ...] = ()
    """Where columns begin, in text that is lined up and has spaces or blanks in its cells."""
    wrapped: bool = False
    """Each whole line is in quotes, as a spreadsheet saves a file whose separator it did not know."""

    def records(self, lines: list[str], first_line: int, rest: Iterable[str] = ()) -> tuple[list[Record], int]:
        """The records that begin in `lines`, and how many lines they take: a quoted cell may run on into `rest`."""
        if self.cuts:
            return [Record(number, self._cut(line)) for number, line in enumerate(lines, first_line)], len(lines)
        feed = _Feed(lines, iter(rest))
        reader = self.reader(feed)
        records: list[Record] = []
        while (start := feed.place) < len(feed.lines):
            try:
                cells = next(reader)
                if feed.place > start + 1 or self.separator == ONE_COLUMN:
                    # Only a well-formed quote may span lines: a stray one would swallow rows.
                    next(self.reader(feed.lines[start : feed.place], strict=True))
            except (csv.Error, EOFError):
                if self.separator not in ("\t", ONE_COLUMN):
                    message = _("A quotation mark on line {line} is never closed. Close it or remove it.")
                    raise UserError(message.format(line=first_line + start)) from None
                # Text with tabs is often written with no quoting at all, and so are sentences.
                cells, feed.place = feed.lines[start].split(self.separator), start + 1
                reader = self.reader(feed)
            records.append(Record(first_line + start, [cell.strip() for cell in cells]))
        return records, feed.place

    def reader(self, lines: Iterable[str], strict: bool = False) -> "Reader":
        if self.wrapped:
            lines = map(_unwrap, lines)
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _cut(self, line: str) -> list[str]:
        if any(len(line[at - 1 : at + 1].strip()) == 2 for at in self.cuts):
            return re.split(r"\s{2,}", line.strip())
        return [line[start:end].strip() for start, end in pairwise((0, *self.cuts, len(line)))]


@dataclass
class _Feed:
    """Lines from `place` on. Only a reader inside an open quote asks for more than `lines` holds."""

    lines: list[str]
    rest: Iterator[str]
    place: int = 0

    def __iter__(self) -> Iterator[str]:
        while True:
            if self.place == len(self.lines):
                self.lines.append(next(self.rest, ""))
            if not self.lines[self.place]:
                del self.lines[self.place]
                raise EOFError
            self.place += 1
            yield self.lines[self.place - 1].replace("\0", "")


def _unwrap(line: str) -> str:
    whole = _WRAPPED.fullmatch(line)
    return whole[1].replace('""', '"') + "\n" if whole else line


def parse_separator(text: str) -> str:
    separator = _NAMED.get(text.lower(), text)
    if len(separator) != 1 or separator in '"\r\n\0':
        message = _("The separator must be one character, or tab or space, not “{text}”.")
        raise UserError(message.format(text=text))
    return separator


def find_dialect(head: list[str], separator: str | None) -> Dialect:
    """The dialect of a file with these first lines."""
    lines = [line.replace("\0", "") for line in head if line.strip()]
    if not separator and _are_sentences(lines):
        return Dialect(ONE_COLUMN)
    if not separator and any(map(_WRAPPED.fullmatch, lines[:2])):
        inner = [_unwrap(line) for line in lines]
        mark = _guess_separator(inner)
        if mark != " " and _evenness(inner, mark) == 1 > _evenness(lines, mark):
            return Dialect(mark, wrapped=True)
    separator = parse_separator(separator) if separator else _guess_separator(lines)
    return Dialect(separator, _gutters(lines) if separator == " " else ())


def is_sentence(text: str) -> bool:
    words = text.split(maxsplit=30)[:30]
    return len(words) > 2 and 2 * sum(word.strip('.,;:!?"()').isalpha() for word in words) > len(words)


def _are_sentences(lines: list[str]) -> bool:
    """Whether the lines are prose: words with single spaces, and marks only where a writer would put them."""
    if len(lines) < 3 or 2 * sum(map(is_sentence, lines)) <= len(lines):
        return False
    if 5 * sum(bool(re.search(r"\S {2,}\S.* {2,}\S", line)) for line in lines) > len(lines):
        return False
    if _gutters(lines) and all("  " in line.strip() for line in lines[-5:]):
        return False
    bare = [_unwrap(line) if _WRAPPED.fullmatch(line) else line for line in lines]
    for mark in "\t;|,":
        # A sentence has a space after its comma. A table has none, or else as many cells in each line.
        tight = sum(bool(re.search(rf"{re.escape(mark)}(?! )", line.rstrip("\n"))) for line in bare)
        if 3 * tight > len(lines) or max(_evenness(lines, mark), _evenness(bare, mark)) > 0.9:
            return False
    return _evenness(lines, " ") < 0.95 or not _is_aligned(lines)


def _guess_separator(lines: list[str]) -> str:
    lines = lines[: max(12, _SAMPLE_CHARACTERS * len(lines) // (1 + sum(map(len, lines))))]
    text = "".join(lines)
    evenness = {mark: _evenness(lines, mark) for mark in "\t;|," if mark in text}
    best = max(evenness.values(), default=0.0)
    commas_are_decimal = all(_COMMA_NUMBER.fullmatch(word) for word in text.split() if "," in word)
    if commas_are_decimal and "," in evenness and not any(evenness.get(mark) for mark in "\t;|"):
        if _is_aligned(lines):
            return " "
        if "," not in lines[0]:
            return ";"
    tab_only_pads = evenness.get("\t") == best and all(_SPACED_NUMBERS.search(line) for line in lines[-3:])
    if (best < 0.5 or tab_only_pads) and _is_aligned(lines):
        return " "
    if not best:
        return ","
    tied = [mark for mark, share in evenness.items() if share == best]
    if len(tied) == 1:
        return tied[0]
    import clevercsv

    found = clevercsv.Detector().detect(text[:_SAMPLE_CHARACTERS], delimiters=tied)
    # Commas often stand inside cells, and the other marks hardly ever do.
    return str(found.delimiter) if found and found.delimiter in set(tied) - {","} else tied[0]


def _evenness(lines: list[str], separator: str) -> float:
    """The share of the lines that split into the commonest number of cells, if that is more than one."""
    widths: list[int] = []
    with suppress(csv.Error):
        widths.extend(len(cells) for cells in Dialect(separator).reader(lines))
    split = Counter(width for width in widths if width > 1)
    if 3 * split.total() < len(widths) or not split:
        return 0.0
    # Lines that split unevenly still count for something: rows may omit their last cells.
    return (max(split.values()) + split.total()) / 2 / len(widths)


def _is_aligned(lines: list[str]) -> bool:
    """Spaces separate columns if they split every line alike, and are more than the spaces between words."""
    if _gutters(lines):
        return True
    body = [line.split() for line in lines[-20:]]
    has_numbers = all(any(re.fullmatch(r"[-+.]?\d[\d.,eE+-]*", word) for word in words) for words in body[1:])
    padded = all("  " in line.strip() for line in lines[-2:])
    return len(lines) > 1 and (has_numbers or padded) and " " in lines[0].strip() and _evenness(lines, " ") >= 0.9


def _gutters(lines: list[str]) -> tuple[int, ...]:
    """Places that are blank in every line, unless plain splitting at spaces already gives even rows."""
    table = [line.rstrip() for line in lines]
    while table and "  " not in table[0]:
        del table[0]
    if len(table) < max(2, len(lines) / 2) or _evenness(table, " ") == 1:
        return ()
    # Columns are lined up with several spaces in most lines. A few such lines are only loose typing.
    if 2 * sum("  " in line for line in table) < len(table):
        return ()
    used = [" "] * max(map(len, table))
    for line in table:
        for word in re.finditer(r"\S+", line):
            used[word.start() : word.end()] = "x" * len(word[0])
    spans = [span.span() for span in re.finditer("x+", "".join(used))]
    filled = {(start, end) for start, end in spans if any(line[start:end].strip() for line in table[1:])}
    # One blank place beside a span with nothing under the header is a space within a name.
    return tuple(
        (left[1] + right[0] + 1) // 2
        for left, right in pairwise(spans)
        if right[0] - left[1] > 1 or {left, right} <= filled
    )
