"""Changing the language within one process, which the product itself never does."""

import os
import re
from contextlib import contextmanager
from unittest import mock

from engine import language


@contextmanager
def speaking(code):
    with mock.patch.dict(os.environ, {language.OVERRIDE: code}):
        language.catalogue.cache_clear()
        try:
            yield
        finally:
            language.catalogue.cache_clear()


def is_russian(text):
    return bool(re.search("[а-яё]", text, re.IGNORECASE))
