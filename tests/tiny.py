"""Tiny random encoders and toy domains, so that tests run offline and in moments."""

import csv
import random
import string
from unittest.mock import patch

import torch
import transformers

from bertcl import Example, Model

ASPECTS = {
    "cameras": ["lens", "zoom", "flash", "battery", "screen"],
    "hotels": ["room", "staff", "breakfast", "pool", "bed"],
    "phones": ["signal", "speaker", "battery", "screen", "charger"],
}
OPINIONS = {
    "positive": ["great", "lovely", "superb"],
    "negative": ["awful", "poor", "broken"],
    "neutral": ["average", "ordinary"],
}
FRAMES = ["the {} is {}", "i think the {} was {} .", "our {} seemed very {} today", "{} : {} !"]
QUICK = {"capsule_width": 8, "capsule_dim": 4, "knowledge_dim": 4, "adapted_layers": 2, "mixed_precision": False}


def toy_rows(domain="cameras", count=96, labels=("negative", "positive"), seed=0):
    chance, rows = random.Random(f"{domain}{seed}"), []
    for number in range(count):
        label, aspect = labels[number % len(labels)], chance.choice(ASPECTS[domain])
        rows.append(Example(chance.choice(FRAMES).format(aspect, chance.choice(OPINIONS[label])), aspect, label))
    return rows


def save_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "aspect", "label"), *((row.text, row.aspect, row.label) for row in rows)])
    return path


def quick_options(encoder):
    changes = QUICK | {"learning_rate": 0.01}
    return ["--encoder", encoder, *(word for name, value in changes.items() for word in ("--set", f"{name}={value}"))]


def save_encoder(folder, family="bert", seed=0, layers=3):
    """32 wide, with a vocabulary of the toy words and single characters."""
    words = [word for group in (*ASPECTS.values(), *OPINIONS.values()) for word in group]
    words += " ".join([*FRAMES, "but other and"]).replace("{}", "").split()
    characters = list(string.ascii_lowercase + string.digits + string.punctuation + "包装很丑效果好，")
    special = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]"]
    vocabulary = dict.fromkeys([*special, *words, *characters, *(f"##{c}" for c in string.ascii_lowercase)])
    transformers.BertTokenizer(vocab={word: index for index, word in enumerate(vocabulary)}).save_pretrained(folder)
    width = {"hidden_dim": 64} if family == "distilbert" else {"intermediate_size": 64}
    if family == "modernbert":  # Its own special tokens lie outside this vocabulary.
        width |= {"bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3, "sep_token_id": 3, "local_attention": 16}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=layers,
        num_attention_heads=2,
        max_position_embeddings=258,
        pad_token_id=1,
        initializer_range=0.15,
        **width,
    )
    torch.manual_seed(seed)
    encoder = transformers.AutoModel.from_config(config)
    encoder.get_input_embeddings().weight.data *= 3  # Otherwise random positions drown the words.
    encoder.save_pretrained(folder)
    return folder


def tiny_model(folder, encoder, **settings):
    return Model.create(folder, encoder=encoder, **QUICK | {"learning_rate": 0.01} | settings)


def never_distinct():
    """A context in which even a first domain is left free for later ones to move."""
    return patch("bertcl.training.plan._DISTINCT", 2)


def scores(model, domain, rows=None):
    return [answer.scores for answer in model.predict(rows or toy_rows(count=12, seed=9), domain)]
