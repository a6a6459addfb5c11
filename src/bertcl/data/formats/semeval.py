"""The XML of SemEval 2014, 2015 and 2016, and of MAMS."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from bertcl.core.errors import DataError
from bertcl.data import limits
from bertcl.data.cells import offsets
from bertcl.data.record import Annotation, Reading, Record, category_words, is_null
from bertcl.data.source import Text
from bertcl.data.spans import occurrence

_TERM = re.compile(r"<aspectTerm\s", re.IGNORECASE)
_DECLARATION = re.compile(r"\A(\s+)(<\?xml[^>]*>)")  # XML allows no blank line before it.
_UNITS = {"sentence", "review"}
_ANNOTATIONS = ("aspectterm", "aspectcategory", "opinion")


def records(text: Text, reading: Reading) -> Iterator[Record]:
    # MAMS has a version with categories alone. Where a file has terms too, those are its examples.
    has_terms = any(_TERM.search(before[-12:] + chunk) for before, chunk in pairwise(chain([""], text.chunks())))
    found_any = False
    for record in (record for unit in _units(text) for record in _records(unit, has_terms)):
        found_any |= bool(record.text)
        yield record
    if not found_any:
        raise DataError("this XML has no <sentence> with a <text>, so it is not in a SemEval format.")


def _units(text: Text) -> Iterator[Element]:
    """Each outermost <sentence> or <Review>, with its names in lower case and its line as an attribute."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import XMLParser

    opened: list[Element] = []
    ready: list[Element] = []

    class Builder(TreeBuilder):
        def start(self, tag: str, attrs: dict[str, str]) -> Element:
            if len(opened) >= limits.XML_DEPTH:
                raise DataError(f"the XML is nested deeper than the limit of {limits.XML_DEPTH} levels.")
            attrs = {key.lower(): value for key, value in attrs.items()}
            attrs["line"] = str(parser.parser.CurrentLineNumber)
            opened.append(super().start(tag.rpartition("}")[2].lower(), attrs))
            return opened[-1]

        def end(self, tag: str) -> Element:
            element = super().end(opened.pop().tag)
            if _UNITS.isdisjoint([outer.tag for outer in opened]):
                ready.append(element)
                if opened:
                    opened[-1].remove(element)
            return element

    parser, pending = XMLParser(target=Builder()), 0
    try:
        for chunk in text.chunks():
            parser.feed(_DECLARATION.sub(r"\2\1", chunk))
            if (pending := 0 if ready else pending + len(chunk)) > limits.LINE:
                raise DataError(f"an XML element is longer than the limit of {limits.LINE:,} characters.")
            yield from (element for element in ready if element.tag in _UNITS)
            ready.clear()
        parser.close()
    except ParseError as error:
        raise DataError(
            f"line {error.position[0]} is not well-formed XML. "
            "Check that the file is whole, and that & and < in a text are written &amp; and &lt;."
        ) from error
    except DefusedXmlException as error:
        raise DataError("the XML declares entities, which are never expanded. Remove its DOCTYPE.") from error
    yield from (element for element in ready if element.tag in _UNITS)


def _records(unit: Element, has_terms: bool) -> list[Record]:
    """A record for each <sentence>, and for a <Review> whose opinions are of the review as a whole."""
    sentences = unit.iter("sentence") if unit.tag == "review" else ()
    inner = [record for each in sentences for record in _records(each, has_terms)]
    annotations = [each for child in unit for each in (child, *child) if each.tag in _ANNOTATIONS]
    text = "".join(piece for each in unit.findall("text") for piece in each.itertext())
    if annotations and not text:
        text, inner = " ".join(each.text for each in inner), [each for each in inner if each.opinions]
    record = Record(int(unit.attrib["line"]), text, columns={k: v for k, v in unit.items() if k in ("id", "rid")})
    for each in annotations:
        (record.topics if each.tag == "aspectcategory" and has_terms else record.opinions).append(_opinion(text, each))
    return [*inner, record] if text or unit.tag == "sentence" else inner


def _opinion(text: str, element: Element) -> Annotation:
    term = element.get("term", element.get("target", ""))
    label, category = element.get("polarity"), category_words(element.get("category"))
    if is_null(term) and (category or (term.strip() and element.tag == "opinion")):
        return Annotation.implicit(category, label)
    start, end = offsets(element.get("from", ""), element.get("to", ""))
    if start is None and (count := element.get("occurrence", "").strip()[:9]).isdecimal():
        start, end = occurrence(text, term, max(int(count) - 1, 0)) or (None, None)
    return Annotation(term, label, start, end, category)
