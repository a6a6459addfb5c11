"""The XML of SemEval 2014, 2015 and 2016, and of MAMS."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any
from xml.sax import ContentHandler, SAXParseException

from bertcl.data import limits
from bertcl.data.cells import offsets
from bertcl.data.record import Opinion, Reading, Record, category_words, is_null
from bertcl.data.source import Text
from bertcl.data.spans import occurrence
from bertcl.errors import DataError

Attributes = dict[str, str]

_TERM = re.compile(r"<aspectTerm\s", re.IGNORECASE)


def records(text: Text, reading: Reading) -> Iterator[Record]:
    from defusedxml import DefusedXmlException
    from defusedxml.expatreader import create_parser

    # MAMS has a version with categories alone. Where a file has terms too, those are its examples.
    has_terms = any(_TERM.search(before[-12:] + chunk) for before, chunk in pairwise(chain([""], text.chunks())))
    parser = create_parser()
    handler = _Sentences(parser, has_terms)
    parser.setContentHandler(handler)
    started = False
    try:
        for chunk in text.chunks():
            parser.feed(chunk if started else _declaration_first(chunk))
            started = True
            handler.since_tag += len(chunk)
            if handler.since_tag > limits.LINE:
                raise DataError(f"an XML element is longer than the limit of {limits.LINE:,} characters.")
            yield from handler.take()
        parser.close()
    except SAXParseException as error:
        raise DataError(
            f"line {error.getLineNumber()} is not well-formed XML ({error.getMessage()}). "
            "Check that the file is whole, and that & and < in a text are written &amp; and &lt;."
        ) from error
    except DefusedXmlException as error:
        raise DataError("the XML declares entities, which are never expanded. Remove its DOCTYPE.") from error
    yield from handler.take()
    if not handler.found_any:
        raise DataError("this XML has no <sentence> with a <text>, so it is not in a SemEval format.")


def _declaration_first(chunk: str) -> str:
    """XML allows no blank line before its declaration. Moving them after it keeps the line numbers."""
    body = chunk.lstrip()
    if not body.startswith("<?xml"):
        return chunk
    declaration, end, rest = body.partition("?>")
    return declaration + end + "\n" * chunk[: len(chunk) - len(body)].count("\n") + rest


class _Sentences(ContentHandler):
    """Gathers a record for each <sentence>, or for each <Review> whose opinions are of the review as a whole."""

    def __init__(self, parser: Any, has_terms: bool) -> None:
        super().__init__()
        self.since_tag = 0
        self.found_any = False
        self._parser, self._has_terms = parser, has_terms
        self._open: list[tuple[str, Record | None, list[tuple[str, Attributes]]]] = []  # tag, its record, annotations
        self._text: list[str] | None = None
        self._held: list[Record] = []
        self._ready: list[Record] = []

    def take(self) -> list[Record]:
        ready, self._ready = self._ready, []
        return ready

    def startElement(self, name: str, attrs: Any) -> None:
        if len(self._open) >= limits.XML_DEPTH:
            raise DataError(f"the XML is nested deeper than the limit of {limits.XML_DEPTH} levels.")
        name, record = name.lower(), None
        attributes = {key.lower(): value for key, value in attrs.items()}
        if name in ("sentence", "review"):
            columns = {key: attributes[key] for key in ("id", "rid") if key in attributes}
            record = Record(self._parser.getLineNumber(), "", columns=columns)
        elif name == "text":
            self._text = []
        elif name in ("aspectterm", "aspectcategory", "opinion"):
            self._innermost()[1].append((name, attributes))
        self._open.append((name, record, []))

    def characters(self, content: str) -> None:
        if self._text is not None:
            self._text.append(content)

    def endElement(self, name: str) -> None:
        self.since_tag = 0
        name, record, annotations = self._open.pop()
        if name == "text" and self._text is not None:
            if owner := self._innermost()[0]:
                owner.text, self.found_any = "".join(self._text), True
            self._text = None
        if record is None:
            return
        if name == "review" and annotations and not record.text:
            record.text = " ".join(sentence.text for sentence in self._held)
            self._held = [sentence for sentence in self._held if sentence.opinions]
        if name == "sentence" or record.text:
            for tag, attributes in annotations:
                apart = tag == "aspectcategory" and self._has_terms
                (record.topics if apart else record.opinions).append(_opinion(record.text, tag, attributes))
            self._held.append(record)
        if self._innermost()[0] is None:
            self._ready += self._held
            self._held = []

    def _innermost(self) -> tuple[Record | None, list[tuple[str, Attributes]]]:
        return next(((record, found) for _, record, found in reversed(self._open) if record), (None, []))


def _opinion(text: str, tag: str, attributes: Attributes) -> Opinion:
    term = attributes.get("term", attributes.get("target", ""))
    label, category = attributes.get("polarity"), category_words(attributes.get("category"))
    if is_null(term) and (category or (term.strip() and tag == "opinion")):
        return Opinion.implicit(category, label)
    start, end = offsets(attributes.get("from", ""), attributes.get("to", ""))
    if start is None and (count := attributes.get("occurrence", "").strip()[:9]).isdecimal():
        start, end = occurrence(text, term, max(int(count) - 1, 0)) or (None, None)
    return Opinion(term, label, start, end, category)
