"""The shape of a plan, which is what `stagecut inspect --json` prints."""

from typing import TypedDict


class Port(TypedDict):
    name: str
    type: str
    shape: list[int | str]


class Symbol(TypedDict):
    """The bounds are None for a model that is inspected without this dimension in `dims`."""

    name: str
    min: int | None
    max: int | None


class Stage(TypedDict):
    """Figures hold with every symbol at its upper bound."""

    stage: int
    index: int
    flops: int
    weight_bytes: int
    peak_bytes: int
    predicted_seconds: float


class Device(TypedDict):
    index: int
    weight_bytes: int
    peak_bytes: int
    predicted_seconds: float


class Transfer(TypedDict):
    from_stage: int
    to_stage: int
    bytes: int


class Microbatch(TypedDict):
    """`reason` says why `rows` is None."""

    rows: int | None
    pieces: int
    reason: str | None


class Node(TypedDict):
    """`inputs` are positions in the plan's `nodes`."""

    name: str
    op: str
    module: str
    index: int
    stage: int
    inputs: list[int]


class Plan(TypedDict):
    """Where each of a model's nodes runs, and what each stage costs."""

    inputs: list[Port]
    outputs: list[Port]
    symbols: list[Symbol]
    microbatch: Microbatch
    lower_bound_seconds: float
    devices: list[Device]
    stages: list[Stage]
    transfers: list[Transfer]
    nodes: list[Node]
