"""Model-written, model-labelled reviews. The demo learns them, and an update rehearses on their texts."""

from pathlib import Path

FOLDER = Path(__file__).parent
DOMAINS = {name: FOLDER / f"{name}.csv" for name in ("headphones", "cafes", "hotels")}
REVIEWS = FOLDER / "reviews.csv"
