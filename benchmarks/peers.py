"""What `speed.py` compares with: stock PEFT and transformers, the paper's padded configuration, and the limit.

Each function sets its peer up and returns the work to be timed.
"""

import torch
import transformers
from peft import LoraConfig, get_peft_model

from bertcl.backbone import load_backbone
from bertcl.method.adapter import adapters
from bertcl.method.memory import Memory
from bertcl.method.network import adapted_layers
from bertcl.settings import preset
from bertcl.training.learner import Plan
from bertcl.training.precision import for_training
from bertcl.training.trainer import Trainer

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def batches(rows, size):
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def encoded(tokenizer, rows, padding=True):
    pairs = [row.aspect for row in rows], [row.text for row in rows]
    return tokenizer(*pairs, padding=padding, truncation=True, max_length=128, return_tensors="pt")


def gold(rows):
    return torch.tensor([("negative", "neutral", "positive").index(row.label) for row in rows])


def classifier(encoder, **options):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=3, **options)
    return transformers.AutoTokenizer.from_pretrained(encoder), model


def lora(encoder, rows, batch_size, bfloat16=False, layers=None):
    """One epoch of LoRA at its defaults (rank 8, query and value), each batch padded to its longest row."""
    # In bfloat16 on a CPU, eager attention is the faster of the two.
    tokenizer, model = classifier(encoder, attn_implementation="eager" if bfloat16 else "sdpa")
    upper = layers and list(range(model.config.num_hidden_layers))[-layers:]
    model = get_peft_model(model, LoraConfig(task_type="SEQ_CLS", layers_to_transform=upper)).train()
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=1e-3, fused=True)
    work = [(encoded(tokenizer, batch), gold(batch)) for batch in batches(rows, batch_size)]

    def epoch():
        for inputs, labels in work:
            with torch.autocast("cpu", enabled=bfloat16):
                loss = model(**inputs, labels=labels).loss
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()

    return epoch


def paper_padded(rows):
    """One epoch of a first task in the authors' configuration: stock BERT, 2,000 units at 24 sites, 128 tokens."""
    settings = preset("paper")
    trainer = Trainer(load_backbone(settings, device="cpu"), settings, torch.Generator().manual_seed(0))
    learner = trainer.learner(Memory(), Plan(), {})
    tokenizer, model = classifier(settings.encoder)
    model.train().bert.requires_grad_(False)
    current = []
    blocks = [block for layer in model.bert.encoder.layer for block in (layer.attention.output, layer.output)]
    for site, block in enumerate(blocks):
        block.LayerNorm.requires_grad_(True)
        block.dense.register_forward_hook(lambda _, __, h, site=site: current[site](h.flatten(0, 1))[0].view_as(h))
    trained = [*learner.parameters.values(), *(p for p in model.parameters() if p.requires_grad)]
    optimiser = torch.optim.Adam(trained, lr=settings.learning_rate, fused=True)

    def epoch(rows=rows):
        for batch in batches(rows, settings.batch_size):
            current[:] = adapters(learner.weights(), settings, torch.float32)
            model(**encoded(tokenizer, batch, "max_length"), labels=gold(batch)).loss.backward()
            optimiser.step()
            optimiser.zero_grad()

    epoch(rows[:2])  # Adam allocates its state in the first step.
    return epoch


def stock_predict(encoder, rows, by_length=False):
    tokenizer, model = classifier(encoder)

    @torch.inference_mode()
    def predict(rows=rows):
        ordered = sorted(rows, key=lambda row: len(row.text)) if by_length else rows
        return [model(**encoded(tokenizer, batch)).logits.softmax(1).tolist() for batch in batches(ordered, 32)]

    return predict


def stock_analyze(encoder, texts, found, by_length=False):
    """A tagger on each text, and then a classifier on each of the aspects that bertcl `found`."""
    tagger = transformers.AutoModelForTokenClassification.from_pretrained(encoder, num_labels=3)
    tokenizer, classify = transformers.AutoTokenizer.from_pretrained(encoder), stock_predict(encoder, found, by_length)

    @torch.inference_mode()
    def analyze():
        for batch in batches(sorted(texts, key=len) if by_length else texts, 32):
            tagger(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt")).logits.argmax(2).tolist()
        classify()

    return analyze


def products(settings, rows, epochs, stock=False):
    """Only the frozen encoder's matrix products that learning needs, with no padding.

    Those are the lower layers' once, and the adapted layers' forwards and backwards in each epoch, less what comes
    before the first adapter on the way back and what is not read out in the last layer. They run on bertcl's own
    kernels, or with `stock` on torch's default float32 ones.
    """
    backbone = load_backbone(settings, device="cpu")
    encoder = backbone.encoder if stock else for_training(backbone.encoder, settings)
    depth = encoder.layers - adapted_layers(encoder, settings)
    work = []
    for batch in batches(backbone.tokenizer.rows(rows), settings.batch_size):
        tokens, read = sum(len(row.ids) for row in batch), sum(len(span) for row in batch for span in row.reads)
        for number in range(encoder.layers):
            for place, linear in enumerate(encoder.linears[4 * number : 4 * number + 4]):
                count = read if place and number == encoder.layers - 1 else tokens
                work += [(linear, count, False)] * (epochs if number >= depth else 1)
                work += [(linear, count, True)] * (epochs if (number, place) > (depth, 1) else 0)
    noise = torch.randn(max(count * max(linear.weight.shape) for linear, count, _ in work)).to(encoder.dtype)

    def multiply():
        for linear, count, backward in work:
            x = noise[: count * linear.weight.shape[not backward]].view(count, -1)
            x @ (linear.weight if backward else linear.weight.T) if stock else linear.product(x, backward=backward)

    return multiply
