"""Times several engines against each other on a machine whose speed drifts."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

# Longer than any engine's threads spin after their last work.
QUIET_SECONDS = 0.25

# Runs for about the given time, and returns the seconds per request that it saw.
Turn = Callable[[float], float]


@dataclass(frozen=True)
class Schedule:
    rounds: int
    seconds: float

    def medians(self, engines: Mapping[str, Turn]) -> dict[str, float]:
        """Gives each engine a turn per round, in an order that reverses every round."""
        samples: dict[str, list[float]] = {name: [] for name in engines}
        order = list(engines)
        for _ in range(self.rounds):
            for name in order:
                time.sleep(QUIET_SECONDS)
                samples[name].append(engines[name](self.seconds))
            order.reverse()
        return {name: statistics.median(values) for name, values in samples.items()}

    def fastest(self, engines: Mapping[str, Turn]) -> str:
        """Chooses by a trial of its own, so that the choice does not bias the figure."""
        times = Schedule(min(self.rounds, 3), self.seconds / 2).medians(engines)
        return min(times, key=times.__getitem__)


def one_at_a_time(call: Callable[[], object]) -> Turn:
    """The median time of at least three calls, after one that wakes the engine's threads."""

    def turn(seconds: float) -> float:
        call()
        times: list[float] = []
        deadline = time.perf_counter() + seconds
        while (start := time.perf_counter()) < deadline or len(times) < 3:
            call()
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    return turn
