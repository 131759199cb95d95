"""Everything that needs PyTorch: exporting a workload, and timing torch.compile on one.

python -m tools.bench.pytorch WORKLOAD export FILE
python -m tools.bench.pytorch WORKLOAD compile
"""

import logging
import sys
import time
import warnings
from typing import Any

import torch
import transformers

from .models import WORKLOADS


def build(model: str) -> tuple[Any, list[str]]:
    """The module with seeded random weights, and the names of its outputs."""
    torch.manual_seed(0)
    outputs = ["logits"]
    if model == "bert":
        module = transformers.BertModel(transformers.BertConfig(use_cache=False))
        outputs = ["last_hidden_state", "pooler_output"]
    elif model == "gpt2":
        module = transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False))
    else:
        shape = {
            "resnet18": {
                "layer_type": "basic",
                "depths": [2, 2, 2, 2],
                "hidden_sizes": [64, 128, 256, 512],
            },
            "resnet50": {},
        }[model]
        config = transformers.ResNetConfig(num_labels=1000, **shape)
        module = transformers.ResNetForImageClassification(config)

    # Biases, scales and statistics start as zeros and ones, which an exporter drops or shares,
    # and which would hide a kernel that ignores them.
    with torch.no_grad():
        for tensor in module.state_dict().values():
            if tensor.ndim == 1 and tensor.is_floating_point():
                tensor.add_(torch.empty_like(tensor).uniform_(-0.1, 0.1))
    return module.eval(), outputs


def main() -> None:
    name, action, *arguments = sys.argv[1:]
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    workload = WORKLOADS[name]
    module, outputs = build(workload.model)
    inputs = {key: torch.from_numpy(value) for key, value in workload.inputs().items()}
    if action == "export":
        torch.onnx.export(
            module, (), *arguments, kwargs=inputs, output_names=outputs, verbose=False
        )
        return
    start = time.perf_counter()
    with torch.no_grad():
        torch.compile(module)(**inputs)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
