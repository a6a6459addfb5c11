"""The frozen encoder. `base` is the protocol, `hooked` runs any stock one, and `packed` runs BERT's family faster."""

from bertcl.core.errors import require_torch

require_torch()
