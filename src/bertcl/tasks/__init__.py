"""Kinds of task, one to a file. A domain learns each kind in `KINDS` that its table has something to teach."""

from bertcl.tasks.base import Kind
from bertcl.tasks.categories import CATEGORIES
from bertcl.tasks.opinions import OPINIONS
from bertcl.tasks.polarity import POLARITY
from bertcl.tasks.terms import TERMS

KINDS: dict[str, Kind] = {kind.name: kind for kind in (POLARITY, OPINIONS, TERMS, CATEGORIES)}
