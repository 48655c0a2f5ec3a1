"""What a column's name and look say about whether it names rows or people."""

import re

import polars as pl

from engine.data.cells.values import sample
from engine.data.table import Table

FEWEST_PEOPLE = 20
"""A column with no more values than this lists kinds, as `phone` with yes and no does, rather than people."""

_ROW_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|ид)$|^id[\W_]|^(?:index|idx|row|row.?(?:num|number|no|names?)|no\.?|nr\.?|#|№.*"
    r"|номер|unnamed: 0|s\.? ?no\.?|serial.?(?:no\.?|number)|(?:customer|user|client|patient|order|row)id)$"
    r"|^(?:order|invoice|ticket|transaction|case|policy|record)[\W_]*(?:no\.?|nr\.?|num|number|#)$"
    r"|^номер (?:заказа|договора|заявки|сч[её]та)$)|[a-z]I[dD]$"
)
_PERSON = r"(?:customer|cust|client|user|patient|employee|member|student|account|person|passenger|subject)"
_PERSON_NAME = re.compile(
    rf"{_PERSON}[\W_]*(?:id|no\.?|nr\.?|num|number|code|key|#|name)|(?:{_PERSON}[\W_]*)?"
    r"(?:(?:tele)?phone(?:[\W_]*(?:no\.?|number))?|ssn|passport|iban|login|surname|(?:first|last|full)[\W_]*name)"
    r"|(?:id|ид|код|номер)[\W_]*(?:клиента|пациента|сотрудника|пользователя)|фио|фамилия|телефон|паспорт|снилс|инн",
    re.IGNORECASE,
)
_BARE_PERSON = re.compile(rf"{_PERSON}|клиент|пациент|сотрудник", re.IGNORECASE)
_EMAIL = r"^\s*[^@\s]+@[^@\s]+\.\w+\s*$"


def names_rows(name: str) -> bool:
    return bool(_ROW_NAME.search(name))


def is_saved_index(name: str, table: Table) -> bool:
    """pandas and R write their row labels in a first column without a name."""
    return table.has_header and name == "1" == table.names[0] and "2" not in table.names


def names_people(cells: pl.Series, distinct: int, are_numbers: bool) -> bool:
    """Such a column stays out even if its values repeat, or the model and its exports would list them."""
    if distinct > FEWEST_PEOPLE and _PERSON_NAME.fullmatch(cells.name):
        return True
    if are_numbers:
        return False
    if distinct > FEWEST_PEOPLE and _BARE_PERSON.fullmatch(cells.name):
        return True
    some = sample(cells)
    return 2 * some.str.contains(_EMAIL).sum() > len(some)
