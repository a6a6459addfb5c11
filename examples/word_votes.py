"""A method of your own, for the benchmark. It needs only `learn` and `predict`:

bertcl bench --method examples/word_votes.py:WordVotes --method bcl
"""

import math
from collections import Counter, defaultdict


class WordVotes:
    """Naive Bayes over the words of every domain so far, with each domain's own balance of labels."""

    def __init__(self):
        self.words = defaultdict(Counter)
        self.labels = {}

    def learn(self, domain, train, dev):
        """`train` and `dev` are lists of `bertcl.Example`."""
        self.labels[domain] = Counter(example.label for example in train)
        for example in train:
            self.words[example.label].update(example.text.lower().split())

    def predict(self, domain, examples):
        """One label for each example."""
        vocabulary = set().union(*self.words.values())
        totals = {label: words.total() + len(vocabulary) for label, words in self.words.items()}

        def evidence(label, text):
            votes = sum(math.log((self.words[label][word] + 1) / totals[label]) for word in text.lower().split())
            return votes + math.log(self.labels[domain][label])

        return [max(self.labels[domain], key=lambda label: evidence(label, example.text)) for example in examples]
