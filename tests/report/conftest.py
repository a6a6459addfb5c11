from html.parser import HTMLParser

import pytest


class Page(HTMLParser):
    """An HTML page as its text and its tags."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag in ("td", "th"):
            self.pieces.append(" ")

    def handle_data(self, data):
        self.pieces.append(data)

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]

    @property
    def is_self_contained(self):
        addresses = self.values("src") + self.values("href") + self.values("xlink:href")
        return not self.count("script") and all(address.startswith(("#", "data:")) for address in addresses)


@pytest.fixture
def parse():
    return Page
