"""What bertcl is timed against: stock PEFT, transformers and ONNX Runtime, and the limit that the products set.

Each function sets its peer up and returns the work to be timed.
"""

import os

import torch
import transformers
from peft import LoraConfig, get_peft_model

from bertcl.encoders.backbone import load_backbone
from bertcl.method.network import adapted_layers
from bertcl.training.precision import for_training

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def batches(rows, size):
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def encoded(tokenizer, rows):
    pairs = [row.aspect for row in rows], [row.text for row in rows]
    return tokenizer(*pairs, padding=True, truncation=True, max_length=128, return_tensors="pt")


def gold(rows):
    return torch.tensor([("negative", "neutral", "positive").index(row.label) for row in rows])


def classifier(encoder, **options):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=3, **options)
    return transformers.AutoTokenizer.from_pretrained(encoder), model


def lora(encoder, rows, batch_size, layers, dtype):
    """One epoch of LoRA (rank 8, query and value) on the upper layers, with no dropout and rows sorted by length."""
    # In bfloat16 on a CPU, eager attention is the faster of the two, and weights of that type beat autocast.
    options = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0, "dtype": dtype}
    tokenizer, model = classifier(encoder, attn_implementation="sdpa" if dtype == torch.float32 else "eager", **options)
    upper = list(range(model.config.num_hidden_layers))[-layers:]
    config = LoraConfig(task_type="SEQ_CLS", layers_to_transform=upper)
    model = get_peft_model(model, config, autocast_adapter_dtype=False).train()
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=1e-3, fused=True)
    ordered = sorted(rows, key=lambda row: len(tokenizer(row.aspect, row.text).input_ids))
    work = [(encoded(tokenizer, batch), gold(batch)) for batch in batches(ordered, batch_size)]

    def epoch():
        for inputs, labels in work:
            model(**inputs, labels=labels).loss.backward()
            optimiser.step()
            optimiser.zero_grad()

    return epoch


def stock_predict(encoder, rows, by_length=False):
    tokenizer, model = classifier(encoder)

    @torch.inference_mode()
    def predict(rows=rows):
        ordered = sorted(rows, key=lambda row: len(row.text)) if by_length else rows
        return [model(**encoded(tokenizer, batch)).logits.softmax(1).tolist() for batch in batches(ordered, 32)]

    return predict


def bare_pass(encoder, texts):
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(encoder),
        transformers.AutoModel.from_pretrained(encoder),
    )

    @torch.inference_mode()
    def encode():
        for batch in batches(sorted(texts, key=len), 32):
            model(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))

    return encode


def onnx_pass(encoder, texts, scratch):
    """The stock encoder with ONNX Runtime's fused BERT kernels and dynamic int8, in batches of 8."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    class States(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = transformers.AutoModel.from_pretrained(encoder, attn_implementation="eager")

        def forward(self, *inputs):
            return self.model(**dict(zip(names, inputs, strict=True))).last_hidden_state

    tokenizer, path = transformers.AutoTokenizer.from_pretrained(encoder), str(scratch / "encoder.onnx")
    example = tokenizer(["a short one", "one"], padding=True, return_tensors="pt")
    names = list(example)
    axes = {name: {0: "rows", 1: "tokens"} for name in names}
    torch.onnx.export(States().eval(), (*example.values(),), path, input_names=names, dynamic_axes=axes, dynamo=False)
    config = transformers.AutoConfig.from_pretrained(encoder)
    optimize_model(path, "bert", config.num_attention_heads, config.hidden_size, opt_level=0).save_model_to_file(path)
    quantize_dynamic(path, path, op_types_to_quantize=["MatMul", "Attention"], extra_options={"DefaultTensorType": 1})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def encode():
        for batch in batches(sorted(texts, key=len), 8):
            session.run(None, dict(tokenizer(batch, padding=True, truncation=True, return_tensors="np")))

    return encode


def products(settings, rows, epochs):
    """Only the frozen encoder's matrix products that learning needs, with no padding.

    Those are the lower layers' once, and the adapted layers' forwards and backwards in each epoch, less what comes
    before the first adapter on the way back and what is not read out in the last layer.
    """
    backbone = load_backbone(settings, device="cpu")
    encoder = for_training(backbone.encoder, settings)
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
            linear.product(x, backward=backward)

    return multiply
