"""E-mail addresses, and phone, card and bank account numbers. Names and street addresses are not looked for."""

import re
from collections.abc import Iterator
from functools import lru_cache

Edit = tuple[int, int, str]
"""A start, an end, and what to put between them."""

EMAIL, PHONE, CARD, ACCOUNT = "[e-mail]", "[phone number]", "[card number]", "[account number]"

_ADDRESS = (
    r"(?<![\w.+-])[\w.+'-]{1,64}(?:[@＠]| ?[(\[]at[)\]] ?)(?:[\w-]{1,63}(?:\.| ?[(\[]dot[)\]] ?)){1,5}[a-z]{2,24}"
)
_IBAN = r"(?<![a-z\d])[a-z]{2}\d\d(?:[\s-]?[a-z\d]{4}){2,7}(?:[\s-]?[a-z\d]{1,3})?"
_YEAR = r"(?:19|20)\d\d"
_DATE = rf"{_YEAR}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]{_YEAR}|{_YEAR} ?[–-] ?{_YEAR}"
_TIME = rf"(?:{_DATE}|\d\d?:\d\d|\d\d?\.\d\d ?[–-] ?\d\d?\.\d\d)(?![.-]?\d)"
_NUMBER = r"\(?\+?(?:(?<!\d)0\d{1,5} ?/ ?)?\d(?:(?:\)?[^\S\n]{0,2}[.\u2010-\u2015-]?[^\S\n]?\(?)\d){5,40}"
_FOUND = re.compile(f"(?P<address>{_ADDRESS})|(?P<time>{_TIME})|(?P<number>{_NUMBER})", re.IGNORECASE)
_IBANS = re.compile(_IBAN, re.IGNORECASE)

# What a number is said to be, just before it.
_CUES = {
    mask: re.compile(rf"\b(?:{words})(?:[\W_]+(?:me|us|my|is|was|at|on|no|nr|number|id))*[\W_]*$", re.IGNORECASE)
    for mask, words in {
        ACCOUNT: "account|acct|acc|a/c|sort code|routing|bsb|iban|konto(?:nummer)?|compte|cuenta",
        PHONE: "call(?:ed)?|ring|text|reach|contact|(?:tele)?phone|tel|mobile|cell|fax|whatsapp|telefon|handy",
        CARD: "card|visa|mastercard|amex",
        "": "order|invoice|booking|tracking|ref(?:erence)?|serial|model|product|item|sku|asin|isbn|ean|upc",
    }.items()
}
_AMOUNT = re.compile(r"[1-9]\d{0,2}(?:[. ]\d{3})* 000|[1-9]\d{0,2}(?:\.\d{3})+|\d+\.\d+|\d+00 ?[–-] ?\d+00|\d+0{6}")
_PRINTED_CARD = re.compile(r"\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})")
_LOCAL_PHONE = re.compile(r"\d{3,4}[ -]\d{4}|\d\d(?: \d\d){3}|0\d{1,3}\)?[ /-]+\d{5,6}")  # of seven or eight digits
_CUE_LENGTH = 40
_CARD_DIGITS = range(13, 20)
_PHONE_DIGITS = range(9, 16)


def personal_data(text: str, heading: str = "") -> Iterator[Edit]:
    """Each piece of it, in order, with its mask. If the text is a cell, its column's `heading` may say what it is."""
    done = 0
    for start, end in [*_ibans(text), (len(text), len(text))]:
        for match in _FOUND.finditer(text, done, start):
            before = text[max(0, match.start() - _CUE_LENGTH) : match.start()] or heading
            if mask := EMAIL if match["address"] else match["number"] and _kind(match[0], before):
                is_in_brackets = match[0].startswith("(") and ")" not in match[0]
                yield match.start() + is_in_brackets, match.end(), mask
        if start < end:
            yield start, (done := end), ACCOUNT


def _ibans(text: str) -> Iterator[tuple[int, int]]:
    """The words that follow one look like more of it, so its checksum says where it ends."""
    from stdnum import iban

    for match in _IBANS.finditer(text):
        ends = [word.end() for word in re.finditer(r"\w+", match[0])][::-1]
        valid = (end for end in ends if end > 14 and iban.is_valid(match[0][:end], check_country=False))
        is_mistyped = match[0][:2].isupper() and sum(map(str.isdigit, match[0])) >= _PHONE_DIGITS.stop
        if end := next(valid, is_mistyped and len(re.sub(r"\D+$", "", match[0]))):
            yield match.start(), match.start() + end


def _kind(number: str, before: str) -> str:
    """The mask for a run of digits, or "" if it is none of these."""
    from stdnum import luhn

    groups = ["".join(str(int(digit)) for digit in group) for group in re.findall(r"\d+", number)]
    cue = next((mask for mask, words in _CUES.items() if words.search(before)), None)
    if "+" in number:
        return PHONE if len("".join(groups)) >= _PHONE_DIGITS.start - 1 and not _AMOUNT.fullmatch(number[1:]) else ""
    if _AMOUNT.fullmatch(number) or (cue == "" and not _PRINTED_CARD.search(number)):
        return ""
    # Another number may stand right beside it, as an expiry date does. A lone digit is no part of it, but may lead it.
    parts = (groups[first:last] for last in range(len(groups) + 1) for first in range(last))
    runs = {"".join(part) for part in parts if all(len(group) > 1 for group in part[1:])}
    is_card = len(groups[0]) > 3 and any(len(run) in _CARD_DIGITS and luhn.is_valid(run) for run in runs)
    if cue in (ACCOUNT, PHONE) and not is_card:
        return cue
    if is_card or _PRINTED_CARD.search(number) or (cue == CARD and len("".join(groups)) in _CARD_DIGITS):
        return CARD
    is_phone = any(len(run) in _PHONE_DIGITS and _is_phone(run, is_grouped=len(groups) > 1) for run in runs)
    return PHONE if is_phone or _LOCAL_PHONE.fullmatch(number.lstrip("(")) else ""


@lru_cache(maxsize=4096)
def _is_phone(digits: str, *, is_grouped: bool) -> bool:
    """In any country, since a review does not say where it is from. Bare digits must be in a range that is in use."""
    import phonenumbers

    is_number = phonenumbers.is_possible_number if is_grouped else phonenumbers.is_valid_number
    for region in ("US", "GB", *phonenumbers.SUPPORTED_REGIONS):
        try:
            if is_number(phonenumbers.parse(digits, region)):
                return True
        except phonenumbers.NumberParseException:
            continue
    return False
