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
from torch import nn

from .models import WORKLOADS


def double_convolution(inputs: int, outputs: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        convolution = nn.Conv2d(channels, outputs, 3, padding=1, bias=False)
        # With the default, the signal fades so fast that the deep layers could be wrong unseen.
        nn.init.kaiming_normal_(convolution.weight)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):  # type: ignore[misc]
    """The usual U-Net: five levels of 64 to 1,024 channels, with a skip across all but the last."""

    def __init__(self) -> None:
        super().__init__()
        widths = [64, 128, 256, 512]
        self.down = nn.ModuleList(map(double_convolution, [3, *widths], widths))
        self.bottom = double_convolution(512, 1024)
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(2 * w, w, 2, 2) for w in widths[::-1])
        self.up = nn.ModuleList(double_convolution(2 * w, w) for w in widths[::-1])
        self.head = nn.Conv2d(64, 2, 1)

    def forward(self, pixel_values: torch.Tensor) -> Any:
        x, skips = pixel_values, []
        for down in self.down:
            skips.append(down(x))
            x = nn.functional.max_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for enlarge, up in zip(self.enlarge, self.up, strict=True):
            x = up(torch.cat([skips.pop(), enlarge(x)], dim=1))
        return self.head(x)


def build(model: str) -> tuple[Any, list[str]]:
    """The module with seeded random weights, and the names of its outputs."""
    torch.manual_seed(0)
    outputs = ["logits"]
    module: Any
    if model == "bert":
        module = transformers.BertModel(transformers.BertConfig(use_cache=False))
        outputs = ["last_hidden_state", "pooler_output"]
    elif model == "gpt2":
        module = transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False))
    elif model == "vit":
        module = transformers.ViTForImageClassification(transformers.ViTConfig(num_labels=1000))
    elif model == "unet":
        module = UNet()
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
