"""Real data that may not be redistributed. It lives beside the checkout, and tests that need it skip without it."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public datasets are not in ../shared/data")
