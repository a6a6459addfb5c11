"""Bounds far above real use, so that a damaged or hostile file is refused before it fills the memory."""

TEXT = 1_000_000  # characters in one text
LINE = 10_000_000  # characters in one line, one XML tag or one item of a JSON array
LIST = 100_000  # characters in a list that is written out in a cell, or after the #### of a tuple line
SPANS = 10_000  # annotations of one text, and characters in a span that is given only by its offsets
XML_DEPTH = 64
JSON_DOCUMENT = 256_000_000  # characters in a JSON object that has to be read whole
WORKBOOK = 512_000_000  # unpacked bytes
WORKBOOK_CELLS = 30_000_000  # rows times columns, since the empty cells between them take memory too
BROKEN_SHARE = 0.05
