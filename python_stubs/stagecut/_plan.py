"""The shape of a plan, which is what `stagecut inspect --json` prints."""

from typing import TypedDict


class Port(TypedDict):
    name: str
    type: str
    shape: list[int | str]


class Symbol(TypedDict):
    name: str
    min: int
    max: int


class Stage(TypedDict):
    """Figures hold with every symbol at its upper bound."""

    stage: int
    index: int
    flops: int
    weight_bytes: int
    peak_bytes: int
    predicted_seconds: float


class Node(TypedDict):
    name: str
    op: str
    module: str
    index: int
    stage: int


class Plan(TypedDict):
    """Where each of a model's nodes runs, and what each stage costs."""

    inputs: list[Port]
    outputs: list[Port]
    symbols: list[Symbol]
    stages: list[Stage]
    nodes: list[Node]
