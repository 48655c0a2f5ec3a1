"""The formulas that read what was typed into a workbook: numbers, dates and categories, and the notices for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from engine.data.cells.spelling import NUMBER_GAP_WORDS
from engine.data.flags import usual_range
from engine.data.schema import CategoryInput, ColumnInput, NumberInput
from engine.formats.writers.columns import category_spellings, gap_codes, is_date, problem_sentences
from engine.formats.writers.formulas import FormulaWriter, literal

LISTS_SHEET = "Lists"
DAY_OF_EPOCH = 25569
_GAP_WORDS = sorted(NUMBER_GAP_WORDS - {""})


class Lists:
    """All text that formulas need lies in cells, so that nothing a user wrote is ever part of a formula."""

    def __init__(self) -> None:
        self.columns: list[Sequence[str | int]] = []
        self._sentences: list[str] = []
        self.columns.append(self._sentences)
        self.gap_words = self.add(_GAP_WORDS)

    def add(self, items: Sequence[str | int]) -> str:
        """The range that holds them."""
        name = xl_col_to_name(len(self.columns))
        self.columns.append(items)
        return f"{LISTS_SHEET}!${name}$1:${name}${len(items)}"

    def text(self, text: str) -> str:
        self._sentences.append(text)
        return f"{LISTS_SHEET}!$A${len(self._sentences)}"


class Reading(NamedTuple):
    """Expressions for a typed cell. `value` is a number even for a gap, and `notice` is a sentence or empty."""

    value: str
    gap: str
    notice: str


def read_cell(writer: FormulaWriter, lists: Lists, column: ColumnInput, typed: str) -> Reading:
    key = writer.cell(column.name, f'LOWER(TRIM({typed}&""))')
    if isinstance(column, CategoryInput):
        value, gap, tests = _read_category(writer, lists, column, key)
    else:
        value, gap, tests = _read_number(writer, lists, column, typed, key)
    notice, sentences = '""', problem_sentences(column)
    for problem, test in reversed(tests.items()):
        said = f'{lists.text(sentences[problem])}&" "' if problem in sentences else '""'
        notice = f"IF({test},{said},{notice})"
    return Reading(value, gap, notice)


def _read_category(
    writer: FormulaWriter, lists: Lists, column: CategoryInput, key: str
) -> tuple[str, str, dict[str, str]]:
    spellings = {" ".join(text.lower().split()): index for text, index in category_spellings(column).items() if text}
    texts, numbers = lists.add(list(spellings)), lists.add([index + 1 for index in spellings.values()])
    gap = len(column.categories)
    # MATCH would take * and ? for wildcards.
    index = writer.cell(column.name, f'IF({key}="",{gap},SUMPRODUCT(MAX(EXACT(LOWER({texts}),{key})*{numbers}))-1)')
    return index, "FALSE()", {"unknown": f"{index}<0", "gap": f"{index}={gap}"}


def _read_number(
    writer: FormulaWriter, lists: Lists, column: NumberInput, typed: str, key: str
) -> tuple[str, str, dict[str, str]]:
    unit = column.spelling.unit
    bare = f'TRIM(SUBSTITUTE({key},{lists.text(unit)},""))' if unit else key
    number = writer.cell(column.name, f'IF(ISNUMBER({typed}),{typed},IF({bare}="","",IFERROR(VALUE({bare}),"")))')
    gap = f"NOT(ISNUMBER({number}))"
    # A time without a date is less than a day, and falls on day 0.
    read = f"IF({number}<1,{number},{number}-{DAY_OF_EPOCH})" if is_date(column) else number
    value = writer.cell(column.name, f"IF({gap},0,{read})")
    words = lists.add([*_GAP_WORDS, *column.spelling.missing]) if column.spelling.missing else lists.gap_words
    low, high = map(literal, np.clip(usual_range(column), -1e300, 1e300))
    coded = "".join(f",{value}={literal(code)}" for code in gap_codes(column))
    tests = {
        "unknown": f'AND({gap},{key}<>"",SUMPRODUCT(--EXACT({words},{key}))=0)',
        "gap": f"OR({gap}{coded})",
        "far": f"OR({value}<{low},{value}>{high})",
    }
    return value, gap, tests
