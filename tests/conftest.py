import os

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = os.environ.get("MHA_GUI_TEST_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

OPTIONAL_PROGRAMS = ("pdflatex", "xelatex", "lualatex", "pdftotext", "pdftoppm", "soffice")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A test that runs LaTeX, Poppler or LibreOffice is skipped where that is not installed."""
    try:
        return (yield)
    except FileNotFoundError as error:
        if error.filename in OPTIONAL_PROGRAMS:
            pytest.skip(f"{error.filename} is not installed")
        raise
