import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parent))

from browser import Browser, why_unavailable  # noqa: E402


@pytest.fixture(scope="session")
def browser():
    if reason := why_unavailable():
        pytest.skip(reason)
    with Browser() as started:
        yield started
