"""Where the table begins among a file's first rows, and which row names its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.data.table import ReadOptions, name_lines
from engine.errors import UserError
from engine.language import _
from engine.readers.cells.cell_format import Declaration
from engine.readers.cells.runtime import NUMBER_GAP_WORDS, label_key
from engine.readers.dialect import Record, is_sentence
from engine.readers.headers import count_unnamed, join_names
from engine.readers.orange import find_orange_header

HEAD_LINES = 200
_DEEPEST_HEADER = 60
_DEEPEST_DETAILS = 8
_JUDGED_COLUMNS = 100
_TALLEST_HEADER = 3
_VALUE = re.compile(r"[^\w#]{0,3}\d[\d\s.,:/'+\-]*(?:[eET][-+]?\d[\d:.+\-]*)?[^\d_]{0,6}|\d\d?[ -]\w{3,9}[ -]\d{2,4}")
_YEAR = re.compile(r"(?:18|19|20|21)\d\d(?:[-/]\d\d){0,2}")
_UNIT = re.compile(r"[(\[].*[)\]]|:?[-=]{3,}:?|[-–—]")
_IMPORT_ID = '{"ImportId":'
"""Begins the cells of the third header row that Qualtrics writes."""


@dataclass(frozen=True)
class Layout:
    header: Record | None
    width: int
    """How many cells a row has, counting empty ones after a trailing separator."""
    body: list[Record]
    """The given records that follow the header."""
    notices: list[str]
    header_rows: Sequence[Record] = ()
    """The header's rows as they are written, which each page of a report may repeat."""
    declarations: Sequence[Declaration] = ()
    main_row: Record | None = None
    """Of a header of several rows, the one that names most columns."""


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return _VALUE.fullmatch(cell) is not None


def extent(cells: list[str]) -> int:
    """The number of cells up to the last filled one."""
    return next((len(cells) - index for index, cell in enumerate(reversed(cells)) if cell), 0)


def find_layout(records: list[Record], options: ReadOptions) -> Layout:
    """`records` must hold a filled cell."""
    header_line, tall = options.header, not options.one_header_row
    rows = [record for record in records if any(record.cells)]
    from_first = _from(records, rows[0].line)
    if tall and header_line in (None, rows[0].line) and (orange := find_orange_header(from_first)):
        names, body = Record(rows[0].line, orange.names), from_first[orange.rows :]
        return Layout(names, len(names.cells), body, [], [rows[0]], orange.declarations)
    head = _Head(rows, records)
    header = head.find_header() if header_line is None else _chosen_header(rows, header_line)
    if header is None:
        start = head.first_data_row()
        notices = _title_notices(rows[:start])
        if header_line is None:
            notices.append(_("No row looks like a header, so the columns are named by their position."))
        return Layout(None, _usual_width(rows[start:]), _from(records, rows[start].line), notices)
    start, stop = head.header_span(header) if tall and header_line is None else (header, header + 1)
    notices = _title_notices(rows[:start])
    names = rows[header]
    if stop - start > 1:
        names = Record(rows[start].line, join_names([row.cells for row in rows[start:stop]]))
        message = _("The header has several rows, which were joined into names ({place}).")
        notices.append(message.format(place=name_lines([row.line for row in rows[start:stop]])))
    end = head.end_of_units(stop) if tall else min(head.end_of_units(stop), stop + 1)
    message = _("Line {line} looks like units or a second header, and was set aside.")
    notices += [message.format(line=row.line) for row in rows[stop:end]]
    width = max(_usual_width(rows[end:] or [names]), extent(names.cells))
    if _lacks_first_name(names, rows[end:], width):
        names = Record(names.line, ["", *names.cells])
    written = rows[start:end] if stop - start > 1 else [names]
    return Layout(
        names,
        width,
        _from(records, rows[end - 1].line + 1),
        notices,
        written,
        main_row=rows[header] if stop - start > 1 else None,
    )


def _title_notices(titles: list[Record]) -> list[str]:
    message = _("The text above the table was set aside ({place}).")
    return [message.format(place=name_lines([row.line for row in titles]))] if titles else []


def _from(records: list[Record], line: int) -> list[Record]:
    return [record for record in records if record.line >= line]


def _chosen_header(rows: list[Record], line: int) -> int | None:
    found = next((index for index, row in enumerate(rows) if row.line == line), None)
    if line and found is None:
        raise UserError(_("Line {line} holds no column names. Choose another line for the header.").format(line=line))
    return found


def _usual_width(rows: list[Record]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _lacks_first_name(names: Record, data: list[Record], width: int) -> bool:
    """R and pandas write no name above their column of row labels."""
    if len(names.cells) != width - 1 or len(data) < 2 or any(len(row.cells) != width for row in data):
        return False
    return any(row.cells[-1] for row in data) and len({row.cells[0] for row in data}) == len(data)


class _Head:
    """The first filled rows, judged against what their columns hold further down."""

    def __init__(self, rows: list[Record], records: list[Record]) -> None:
        self.rows = rows
        self.after_blank = {below.line for above, below in pairwise(records) if not any(above.cells)}
        body = rows[len(rows) // 2 :][-30:]
        # One overlong row must not make all the others look as sparse as titles.
        width = _usual_width(body) if len(body) > 2 else None
        self.filled = {index for row in body for index, cell in enumerate(row.cells[:width]) if cell}
        self.used = len(self.filled)
        self.judged = range(min(_JUDGED_COLUMNS, max(len(row.cells) for row in body)))
        self.numeric: set[int] = set()
        self.years: set[int] = set()
        for index in self.judged:
            filled = [cell for row in body if _says_something(cell := _cell(row, index))]
            if filled and 2 * sum(map(is_value, filled)) > len(filled):
                self.numeric.add(index)
            if filled and 2 * sum(bool(_YEAR.fullmatch(cell)) for cell in filled) > len(filled):
                self.years.add(index)

    def find_header(self) -> int | None:
        """The row of names with the most different cells, among those with only titles above them."""
        if self.used == 1 and not self.numeric and (header := self._under_titles()):
            return header
        best, best_score = None, (0, False)
        only_titles_above = True
        for index, row in enumerate(self.rows[:_DEEPEST_HEADER]):
            follows_details = row.line in self.after_blank and index <= _DEEPEST_DETAILS
            if not only_titles_above and not follows_details:
                continue
            names = self._holds_names(index)
            repeats_best = best is not None and row.cells == self.rows[best].cells
            score = len(set(row.cells) - {""}), follows_details and self._outranks_rows_above(index)
            if names and not repeats_best and score > best_score and (only_titles_above or score[1]):
                best, best_score = index, score
            if not self._is_sparse(row) and not (names and self.numeric):
                only_titles_above = False
        if best is not None and (self._is_title(self.rows[best]) or self._is_one_of_the_sentences(best)):
            return None
        return best

    def first_data_row(self) -> int:
        return next((index for index, row in enumerate(self.rows) if not self._is_title(row)), 0)

    def header_span(self, header: int) -> tuple[int, int]:
        """The fewest rows around `header` that name the columns best. One row that names them all needs no other."""
        start, stop = header, header + 1
        while stop - start < _TALLEST_HEADER and self._continues_header(start, stop):
            stop += 1
        while header - start < _TALLEST_HEADER - 1 and start and self._names_groups(start - 1):
            start -= 1
        spans = [(top, end) for top in range(start, header + 1) for end in range(header + 1, stop + 1)]
        return min(spans, key=lambda span: (self._unnamed(*span), span[1] - span[0]))

    def end_of_units(self, start: int) -> int:
        """Where the rows begin, past units or a survey's questions under the names."""
        if any(cell.startswith(_IMPORT_ID) for row in self.rows[start + 1 : start + 2] for cell in row.cells):
            return start + 2
        if not self._holds_units(start):
            return start
        return start + 1 + (self._holds_units(start + 1) and self._is_unlike_rows_below(start + 1))

    def _unnamed(self, start: int, stop: int) -> int:
        return count_unnamed(join_names([row.cells for row in self.rows[start:stop]]), self.filled)

    def _names_groups(self, index: int) -> bool:
        """A title fills the first cell only, and the details of an export end in a blank line or hold a date."""
        row, below = self.rows[index], self.rows[index + 1]
        if below.line in self.after_blank or extent(row.cells) < 2 or row.cells[0].endswith(":"):
            return False
        cells = [cell for cell in row.cells[1:] if cell]
        return len(set(cells)) > 1 or (not is_value(cells[0]) and set(row.cells) - {""} != {row.cells[0]})

    def _continues_header(self, start: int, index: int) -> bool:
        if index >= len(self.rows) - 1 or self._unnamed(start, index + 1) >= self._unnamed(start, index):
            return False
        row = self.rows[index]
        cells = {column: cell for column, cell in enumerate(row.cells) if _says_something(cell)}
        above_numbers = [column for column in cells if column in self.numeric]
        if above_numbers:
            return all(self._is_name(row, column, index) for column in above_numbers) and (
                len(above_numbers) > 1 or not self._recurs(index)
            )
        # Under a name that spans both rows, the cell is empty, as it never is in the rows below.
        spanned = (column for column in self.judged if column not in cells and _cell(self.rows[start], column))
        always_filled = any(all(_cell(below, column) for below in self.rows[index + 1 :]) for column in spanned)
        return (
            always_filled
            and self._names_groups(index - 1)
            and len(self.rows) > index + 5
            and (not any(map(is_value, cells.values())) and (index - start > 1 or self._has_spans(start)))
        )

    def _has_spans(self, index: int) -> bool:
        """Whether the row leaves a column unnamed, other than a first one of row labels."""
        return bool(count_unnamed(self.rows[index].cells, self.filled - {0}))

    def _is_unlike_rows_below(self, index: int) -> bool:
        row, below = self.rows[index], self.rows[index + 1 :]
        words = [(at, cell) for at in self.numeric if _says_something(cell := _cell(row, at))]
        return len(words) > 1 and not any(_cell(other, at) == cell for at, cell in words for other in below)

    def _under_titles(self) -> int:
        """In one column of text, only comment marks or the file's one blank line tell titles from the name."""
        texts = [row.cells[0] for row in self.rows]
        comments = next((at for at, text in enumerate(texts) if not text.startswith(("# ", "```"))), 0)
        parted = [at for at, row in enumerate(self.rows) if at and row.line in self.after_blank]
        header = parted[0] if len(parted) == 1 and parted[0] <= _TALLEST_HEADER else comments
        above_sentences = 2 * sum(map(is_sentence, texts[header:])) > len(texts[header:])
        return header if above_sentences and not is_sentence(texts[header]) else 0

    def _is_one_of_the_sentences(self, index: int) -> bool:
        """In a list of sentences, only a question can be told for a header."""
        first, *others = (row.cells[0] for row in self.rows[index:])
        if self.used > 1 or not is_sentence(first) or 2 * sum(map(is_sentence, others)) <= len(others):
            return False
        return not first.endswith(("?", ":")) or 10 * sum(other[-1:] == first[-1] for other in others) > len(others)

    def _holds_units(self, index: int) -> bool:
        if index >= len(self.rows) - 1 or (self.used == 1 and not self.numeric):
            return False
        row = self.rows[index]
        filled = [cell for cell in row.cells if cell]
        if all(_UNIT.fullmatch(cell) for cell in filled):
            return True
        above_numbers = [cell for column in self.numeric if _says_something(cell := _cell(row, column))]
        if not above_numbers or any(map(is_value, filled)) or self._recurs(index):
            return False
        beside_labels = any(_says_something(_cell(row, column)) for column in set(self.judged) - self.numeric)
        return len(above_numbers) > 1 or not beside_labels or bool(_UNIT.fullmatch(above_numbers[0]))

    def _outranks_rows_above(self, index: int) -> bool:
        """Details of an export are pairs of cells, or at least narrower than the table."""
        widest = max((extent(row.cells) for row in self.rows[:index]), default=0)
        width = extent(self.rows[index].cells)
        return widest < width or (widest == width <= 2 and bool(self.numeric))

    def _is_sparse(self, row: Record) -> bool:
        return 2 * len(set(row.cells) - {""}) <= self.used and (
            2 * sum(map(bool, row.cells)) <= self.used or not any(map(is_value, row.cells))
        )

    def _is_title(self, row: Record) -> bool:
        lone_text = extent(row.cells) == 1 and not is_value(row.cells[0])
        return lone_text and self.used > 1 and (len(row.cells) == 1 or self.used > 2)

    def _holds_names(self, index: int) -> bool:
        row = self.rows[index]
        above_numbers = {column: cell for column in self.numeric if _says_something(cell := _cell(row, column))}
        if not above_numbers:
            return not self._recurs(index)
        if index == 0 and (self._counts_columns() or self._names_a_scale()):
            return True
        names = sum(self._is_name(row, column, index) for column in above_numbers)
        return 2 * names >= len(above_numbers) and (names > 1 or not self._recurs(index))

    def _is_name(self, row: Record, column: int, index: int) -> bool:
        """Above numbers, a name is a word, a year, or a figure that is spelled as none below it, such as 450nm."""
        cell = row.cells[column]
        if not is_value(cell) or (column not in self.years and _YEAR.fullmatch(cell) and self._lists_years(row)):
            return True
        if not (own := _signs(cell)):
            return False
        below = [other for later in self.rows[index + 1 :] if is_value(other := _cell(later, column))]
        theirs = _signs(" ".join(below)) if len(below) > 1 else own
        return (
            not own <= theirs
            and (len(self.numeric) > 1 or self.used > 1 or not theirs)
            and (not any(map(str.isalpha, theirs)))
        )

    def _lists_years(self, row: Record) -> bool:
        years = [cell for cell in row.cells if _YEAR.fullmatch(cell)]
        different = list(dict.fromkeys(years))
        # Under several groups, the same years come round again.
        in_turn = len(different) > 1 and years == different * (len(years) // len(different))
        return in_turn and different in (sorted(different), sorted(different, reverse=True))

    def _names_a_scale(self) -> bool:
        """Whether the first row alone rises steadily, outside its columns' values, as wavelengths or percentiles do."""
        if len(self.numeric) < 3 or len(self.rows) < 10:
            return False
        numbers = np.array([[_rough_number(_cell(row, at)) for at in sorted(self.numeric)] for row in self.rows[:30]])
        first, below = numbers[0], numbers[1:]
        rises = np.diff(numbers).min(axis=1) > 0
        outside = (first < np.fmin.reduce(below)) | (first > np.fmax.reduce(below))
        return bool(rises[0] and rises[1:].mean() < 0.5 and outside.mean() > 0.7)

    def _counts_columns(self) -> bool:
        """Whether the first row begins 0, 1, 2, as pandas names columns, or is all 1, 2, 3, 4."""
        cells = [cell for cell in self.rows[0].cells if cell]
        numbers = cells if is_value(cells[-1]) else cells[:-1]
        counts = any(numbers == [str(first + step) for step in range(len(numbers))] for first in (0, 1))
        below = [cell for row in self.rows[1:6] for cell in row.cells[: len(numbers)] if cell]
        whole_below = all(cell.isdecimal() for cell in below)
        return counts and bool(below) and len(numbers) >= (8 if whole_below else 3)

    def _recurs(self, index: int) -> bool:
        """Whether most of the row's words occur again in their columns, as labels do and names do not."""
        row = self.rows[index]
        others = [other for other in self.rows[index + 1 :] if other.cells != row.cells]
        columns = [column for column in self.judged if column not in self.numeric and _cell(row, column)]
        again = sum(any(_cell(other, column) == row.cells[column] for other in others) for column in columns)
        return 2 * again > len(columns)


def _cell(row: Record, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _signs(text: str) -> set[str]:
    """The letters and marks beside the digits, apart from those that any number may have."""
    return set(re.sub(r"(?<!\S)[-+−(]+|\d[eE][-+]?\d|[\d\s.,')*]", "", text))


def _rough_number(cell: str) -> float:
    number = re.match(r"-?[0-9]{1,15}(?:[.,][0-9]+)?", cell)
    return float(number[0].replace(",", ".")) if number else np.nan


def _says_something(cell: str) -> bool:
    return cell[-1:].isdigit() or label_key(cell) not in NUMBER_GAP_WORDS
