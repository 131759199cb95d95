"""One of the two processes that run MiniLM under torch.distributed.pipelining.

python -m tools.bench.torch_stage WORKLOAD RANK FOLDER

Each line of input names a schedule and a number of microbatches, each of which is one request.
The answer is the seconds that they took. A line's first use leaves an output in FOLDER/y.npy.
"""

import os
import sys
import time
from datetime import timedelta
from typing import Any

import numpy as np
import torch
import transformers
from torch import distributed
from torch.distributed import pipelining

from .models import WORKLOADS


class Half(torch.nn.Module):  # type: ignore[misc]
    """Half of the layers. The first half also has the embeddings, which cost little."""

    def __init__(self, rank: int) -> None:
        super().__init__()
        # The weights that the ONNX file was exported from.
        model = transformers.BertModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
        middle = len(model.encoder.layer) // 2
        self.embeddings = model.embeddings if rank == 0 else None
        self.layers = model.encoder.layer[:middle] if rank == 0 else model.encoder.layer[middle:]

    def forward(self, x: Any, attention_mask: Any, token_type_ids: Any) -> Any:
        if self.embeddings is not None:
            x = self.embeddings(input_ids=x, token_type_ids=token_type_ids)
        mask = attention_mask[:, None, None, :].bool()
        for layer in self.layers:
            x = layer(x, mask)
        return x


def main() -> None:
    workload, rank, folder = WORKLOADS[sys.argv[1]], int(sys.argv[2]), sys.argv[3]
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    half = Half(rank).eval()
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    distributed.init_process_group(
        "gloo", f"file://{folder}/store", timedelta(minutes=5), world_size=2, rank=rank
    )
    # Both ranks have the masks at hand, so only the hidden states travel.
    inputs = {name: torch.from_numpy(array) for name, array in workload.inputs().items()}
    ids = inputs.pop("input_ids")

    schedules = {}
    for line in sys.stdin:
        kind, count = line.split()[0], int(line.split()[1])
        first_use = line not in schedules
        if first_use:
            stage = pipelining.PipelineStage(half, rank, 2, torch.device("cpu"))
            schedules[line] = getattr(pipelining, f"Schedule{kind}")(stage, count)
        distributed.barrier()
        start = time.perf_counter()
        outputs = schedules[line].eval(
            arg_mbs=[(ids,) if rank == 0 else ()] * count, kwarg_mbs=[inputs] * count
        )
        seconds = time.perf_counter() - start
        if first_use and rank == 1:
            np.save(f"{folder}/y.npy", outputs[-workload.batch :].numpy())
        print(seconds, flush=True)


if __name__ == "__main__":
    main()
