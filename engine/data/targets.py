"""Proposes what to predict, and whether it is classes or numbers."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from engine.data.choices import WITHOUT_TARGET, DataSettings, Task
from engine.data.matching import find_columns
from engine.data.profile import Column
from engine.data.split_order import FEWEST_TO_SPLIT
from engine.data.table import Table
from engine.errors import UserError
from engine.language import _
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.values import read_labels, read_numbers

MAX_CLASSES = 1000
FEW_CLASSES = 10
_WILD = 20
"""How many times the usual range a target must lie beyond it to be taken for a slip. Real long tails are shorter."""

_ROLE_WORDS = {"target", "label", "labels", "class", "outcome", "цель", "метка", "класс"}
_EVENT_WORDS = {
    *("churn", "churned", "exited", "attrition", "survived", "fraud", "spam", "diagnosis", "species", "digit"),
    *("response", "result", "answer", "output", "отток", "диагноз", "результат", "ответ"),
}
_PRICE_WORDS = {
    "price",
    "saleprice",
    "цена",
    "стоимость",
    "preis",
    "prix",
    "precio",
    "prezzo",
    "preço",
    "가격",
    "价格",
    "価格",
}
_ANSWER_WORDS = _EVENT_WORDS | _PRICE_WORDS | {"quality", "mpg"}
_LIKELY_WORDS = {"default", "defaulted", "approved", "denied", "purchased", "salary", "sales", "revenue", "зарплата"}
"""Often the answer, but also a common input."""
_LEADING_WORDS = {"type", "category", "status", "purchase", "sales", "вид", "тип", "категория", "статус", "продажи"}
"""The answer when they name the first column."""
_SALES_WORDS = {"sales", "sold", "demand", "revenue", "umsatz", "ventas", "ventes", "продажи", "выручка", "спрос"}
_SALES_QUALIFIERS = {"daily", "weekly", "monthly", "total", "net", "unit", "units", "amount", "за", "день", "неделю"}
_CALENDAR_WORDS = {"holiday", "promo", "promotion", "weekend", "open", "праздник", "акция", "выходной"}
YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "да", "нет"}
_NUMBERED_ANSWER = re.compile(r"(y|target|output)[ _]?\d+", re.IGNORECASE)
_SERIES = 5
"""This many numbered columns in a row, such as item_1 to item_5, are inputs."""
_CLASS_WORDS = {"label", "labels", "class", "category", "digit", "type", "code", "метка", "класс", "категория", "тип"}
_AMOUNT_WORDS = {
    *("price", "cost", "amount", "count", "cnt", "total", "sum", "quantity", "qty", "age", "salary", "sales"),
    *("score", "quality", "rating", "цена", "стоимость", "сумма", "количество", "возраст", "оценка"),
}
_USABLE = (Kind.NUMBER, Kind.CATEGORY)


def name_targets(table: Table, columns: Sequence[Column], settings: DataSettings) -> tuple[str, ...]:
    """The chosen targets, or else the proposed ones, whether or not they can be learned. An autoencoder has none."""
    if settings.task in WITHOUT_TARGET:
        return ()
    if settings.targets:
        return find_columns(table, settings.targets)
    about_files = (table.files.column, *table.files.bookkeeping) if table.files else ()
    if len(columns) == len(about_files) and settings.task is None:
        return ()
    taken = find_columns(table, (*settings.ignored, *filter(None, [settings.split.group, settings.split.order])))
    free = [column for column in columns if column.name not in (*taken, *about_files)]
    if declared := [column for column in free if table.declaration(column.name).role == "target"]:
        together = settings.task is not Task.CLASSIFICATION and all(one.kind is Kind.NUMBER for one in declared)
        return tuple(column.name for column in (declared if together else declared[:1]))
    free = [column for column in free if table.declaration(column.name).role != "unused"] or free
    several = () if settings.task is Task.CLASSIFICATION else _numbered_answers(free, table.rows)
    return several or (propose_target(free).name,)


def choose_task(
    table: Table, columns: Sequence[Column], names: Sequence[str], settings: DataSettings
) -> tuple[Task, list[str]]:
    """The task for these targets, and the notices that name what was proposed. Raises if they cannot be learned."""
    if not names:
        unlabelled = _("No subfolders, file names or table give these files classes, so they train an autoencoder.")
        return Task.AUTOENCODER, [] if settings.task else [unlabelled]
    notices = []
    if not settings.targets:
        message = _("The target is {name}. Choose another column if that is wrong.")
        notices.append(message.format(name=", ".join(names)))
    targets = [columns[table.names.index(name)] for name in names]
    task = settings.task or (Task.REGRESSION if len(targets) > 1 else propose_task(targets[0], table.rows))
    if settings.task is None and task is Task.CLASSIFICATION and targets[0].kind is Kind.NUMBER:
        message = _("The {count} values of {name} are taken for classes. Choose regression if they are amounts.")
        notices.append(message.format(count=targets[0].distinct, name=names[0]))
    if task is Task.CLASSIFICATION and len(targets) > 1:
        raise UserError(_("Classification takes one target. Choose one column, or choose regression."))
    for target in targets:
        _check_target(target, task, table.rows)
    return task, notices


def propose_target(columns: Sequence[Column]) -> Column:
    """The column named like an answer; else the only labels at either end of a table of numbers; else the last."""
    usable = [column for column in columns if column.kind in _USABLE and _could_be_predicted(column)]
    if not usable:
        # Let the checks say what is wrong with the likeliest column.
        if not columns or columns[-1].kind in (Kind.PICTURE, Kind.SOUND):
            raise UserError(_("No column is left to predict. Choose a target, or train an autoencoder."))
        return columns[-1]
    if named := [column for column in columns if _words(column.name) in ({word} for word in _ROLE_WORDS)]:
        return named[-1] if named[-1].kind is not Kind.TEXT else usable[-1]
    if columns[-1].reads_as is Kind.NUMBER and _words(columns[-1].name) == {"y"}:
        return columns[-1]
    first, last = usable[0], usable[-1]
    if any(column.kind is Kind.DATE for column in columns) and (sales := _sales(usable)):
        return sales
    if answer := _named_like_an_answer(usable):
        return answer
    if _are_a_series(usable[-_SERIES:]) and not first.name[-1].isdigit():
        return first
    if _labels_come_first(columns, usable):
        return first
    # A constant at the end is most likely a target with one class, which users must hear about.
    return columns[-1] if columns[-1].kind is Kind.CONSTANT else last


def propose_task(target: Column, rows: int) -> Task:
    if target.kind is Kind.CATEGORY or target.reads_as is not Kind.NUMBER:
        return Task.CLASSIFICATION
    if target.distinct == 2:
        return Task.CLASSIFICATION
    if (
        not target.whole
        or target.cell_format.unit
        or target.cell_format.duration
        or target.low is None
        or target.high is None
    ):
        return Task.REGRESSION
    words = _words(target.name)
    repeats = rows - target.missing >= 2 * target.distinct
    if words & _CLASS_WORDS and repeats and target.distinct <= MAX_CLASSES / 4:
        return Task.CLASSIFICATION
    numbered = target.distinct <= FEW_CLASSES and target.low >= -1 and target.high <= FEW_CLASSES
    return Task.CLASSIFICATION if numbered and repeats and not words & _AMOUNT_WORDS else Task.REGRESSION


def label_format(column: Column) -> CellFormat:
    """How to read a column as labels, even if it holds numbers: words such as NA stay gaps."""
    return replace(column.cell_format, missing=tuple(dict.fromkeys((*column.cell_format.missing, *column.gap_words))))


def read_target(table: Table, column: Column, task: Task) -> NDArray[np.float64]:
    """Each row's number or class code, and NaN for a row without a readable target."""
    cells = table.cells[column.name]
    if task is Task.REGRESSION:
        return read_numbers(cells, Kind.NUMBER, column.cell_format).values
    codes = read_labels(cells, label_format(column)).codes
    blank = codes < 0
    if column.reads_as is Kind.NUMBER:
        blank |= np.isnan(read_numbers(cells, Kind.NUMBER, column.cell_format).values)
    return np.where(blank, np.nan, codes)


def sane_bounds(values: NDArray[np.float64]) -> tuple[float, float] | None:
    """Beyond these, a numeric target would outweigh all the other rows together. None if there are too few values."""
    distinct = np.unique(values)
    if len(distinct) < FEWEST_TO_SPLIT:
        return None
    ends = max(2, len(distinct) // 100)
    low, high = float(distinct[ends]), float(distinct[-1 - ends])
    bounds = low - _WILD * (high - low), high + _WILD * (high - low)
    return bounds if all(map(math.isfinite, bounds)) else None


def _named_like_an_answer(usable: Sequence[Column]) -> Column | None:
    first, last = usable[0], usable[-1]
    if _words(last.name) & (_ROLE_WORDS | _ANSWER_WORDS | {"y"}):
        return last

    def called(words: set[str], among: Sequence[Column] = usable) -> list[Column]:
        return [column for column in among if _words(column.name) and _words(column.name) <= words]

    def mentioning(words: set[str]) -> list[Column]:
        return [column for column in usable if _words(column.name) & words]

    # A question of yes or no at the end is a likelier answer than a name that only may be one.
    ends_in_question = _is_question(last)
    leading = [] if ends_in_question and first.kind is Kind.CATEGORY else called(_LEADING_WORDS, [first])
    likely = [] if ends_in_question else called(_LIKELY_WORDS)
    valued = [column for column in mentioning({"value"}) if column.kind is Kind.NUMBER and last.distinct > 2]
    ranked = (
        called(_EVENT_WORDS),
        called(_LIKELY_WORDS, leading),
        called(_ANSWER_WORDS),
        mentioning({"target", "label"}),
        leading,
        mentioning(_PRICE_WORDS),
        likely,
        valued if len(valued) == 1 and last.kind is Kind.CATEGORY and valued[0] is usable[-2] else [],
    )
    return next((named[-1] for named in ranked if named), None)


def _is_question(column: Column) -> bool:
    return column.distinct == 2 and (column.whole or YES_OR_NO.issuperset(map(str.casefold, column.labels)))


def _sales(usable: Sequence[Column]) -> Column | None:
    """In a table with dates, what was sold is the answer and prices are inputs, unless another column claims to be."""
    asks = _is_question(usable[-1]) and not _words(usable[-1].name) & _CALENDAR_WORDS
    if asks or any(_words(column.name) & (_ROLE_WORDS | _EVENT_WORDS) for column in usable):
        return None
    sold = [column for column in usable if column.kind is Kind.NUMBER and _words(column.name) & _SALES_WORDS]
    return next((column for column in sold[::-1] if _words(column.name) <= _SALES_WORDS | _SALES_QUALIFIERS), None)


def _numbered_answers(columns: Sequence[Column], rows: int) -> tuple[str, ...]:
    """Columns of amounts such as Y1 and Y2 that end a table, if the other columns outnumber them."""
    answers = list(takewhile(lambda column: _NUMBERED_ANSWER.fullmatch(column.name), reversed(columns)))[::-1]
    amounts = all(column.kind is Kind.NUMBER and propose_task(column, rows) is Task.REGRESSION for column in answers)
    rest = columns[: len(columns) - len(answers)]
    named = any(_words(column.name) & (_ROLE_WORDS | _ANSWER_WORDS) for column in rest)
    return tuple(column.name for column in answers) if amounts and not named and 1 < len(answers) < len(rest) else ()


def _are_a_series(columns: Sequence[Column]) -> bool:
    stems = {_stem(column) for column in columns}
    return len(stems) == 1 and all(stems)


def _stem(column: Column) -> str:
    """A numbered column's name without its number, and nothing for any other column."""
    return column.name.rstrip("0123456789") if column.name[-1].isdigit() else ""


def _could_be_predicted(column: Column) -> bool:
    return column.kind is Kind.NUMBER or column.distinct <= MAX_CLASSES


def _labels_come_first(columns: Sequence[Column], usable: Sequence[Column]) -> bool:
    first, rest = usable[0], usable[1:]
    if len(rest) < 4 or any(column.kind is not Kind.NUMBER for column in rest):
        return False
    if first.kind is Kind.CATEGORY and (first.mean is None or first.name == "1"):
        # Under a header, two or three labels in front are more often a trait such as sex than the answer.
        return first.distinct > 3 or first.name == "1"
    side = math.isqrt(len(columns) - 1)
    is_picture = side >= 8 and side * side == len(columns) - 1 and first is columns[0]
    # A picture's corner is mostly background, while labels are spread evenly.
    return is_picture and _commonest_share(first) < _commonest_share(columns[-1]) and first.distinct <= 100


def _commonest_share(column: Column) -> float:
    return max(column.histogram, default=1) / max(sum(column.histogram), 1)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _check_target(target: Column, task: Task, rows: int) -> None:
    all_differ = target.kind is Kind.TEXT or (
        target.kind is Kind.IDENTIFIER and 2 * target.distinct > rows - target.missing
    )
    too_varied = all_differ or target.distinct > min(MAX_CLASSES, max(50, 0.8 * rows))
    if target.kind in (Kind.PICTURE, Kind.SOUND):
        message = _("The files in {name} cannot be a target. To reconstruct them, train an autoencoder.")
    elif target.distinct == 0:
        message = _("The target {name} is empty. Fill it in, or choose another column.")
    elif target.distinct == 1:
        message = _("The target {name} has only one value, so there is nothing to learn. Add rows with other values.")
    elif target.kind is Kind.DATE:
        message = _("The target {name} holds dates. Predict a number of days instead, or choose another column.")
    elif task is Task.REGRESSION and target.mean is None:
        message = _("The target {name} does not hold numbers. Choose another column, or classify it on its own.")
    elif task is Task.CLASSIFICATION and too_varied:
        message = _("The target {name} has {count:,} different values: too many for classes. Choose another column.")
    else:
        return
    raise UserError(message.format(name=target.name, count=target.distinct))
