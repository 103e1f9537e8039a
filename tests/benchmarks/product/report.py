"""Figures with their targets, and the table that shows them."""

import statistics
import time
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Row:
    unit: str
    at_most: float | None
    at_least: float | None
    values: dict[str, float] = field(default_factory=dict)

    def misses(self, value):
        return (self.at_most is not None and value > self.at_most) or (
            self.at_least is not None and value < self.at_least
        )

    @property
    def target(self):
        if self.at_most is not None:
            return f"≤ {self.at_most:,g}"
        return "" if self.at_least is None else f"≥ {self.at_least:,g}"


class Report:
    """`column` names what is being measured now: a database, or Label Studio."""

    def __init__(self):
        self.rows, self.column = {}, ""

    def add(self, job, what, interface, value, unit, at_most=None, at_least=None):
        row = self.rows.setdefault((job, what, interface), Row(unit, at_most, at_least))
        row.values[self.column] = value
        print(f"{self.column}: {job}, {what}, {interface}: {shown(value)} {unit}", flush=True)

    def has(self, job, what, interface):
        return (job, what, interface) in self.rows

    def value(self, job, what, interface):
        row = self.rows.get((job, what, interface))
        return row and row.values.get(self.column)

    @property
    def missed(self):
        return sum(row.misses(value) for row in self.rows.values() for value in row.values.values())

    def table(self):
        columns = list(dict.fromkeys(column for row in self.rows.values() for column in row.values))
        lines = [["Job", "Measure", "Through", *columns, "Target"], ["---"] * (len(columns) + 4)]
        jobs = [job for job, *_ in self.rows]
        for (job, what, interface), row in sorted(self.rows.items(), key=lambda entry: jobs.index(entry[0][0])):
            values = [row.values.get(column) for column in columns]
            cells = ["" if v is None else shown(v) + " MISSED" * row.misses(v) for v in values]
            lines.append([job, f"{what}, {row.unit}" if row.unit else what, interface, *cells, row.target])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def shown(value):
    return f"{value:,.0f}" if value >= 20 or value == int(value) else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


@contextmanager
def stopwatch(times, name):
    started = time.perf_counter()
    yield
    times[name] = time.perf_counter() - started


def seconds(call, *arguments):
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def median_ms(times):
    return 1000 * statistics.median(times)


def slowest_ms(times):
    """The 95th percentile."""
    return 1000 * statistics.quantiles(times, n=20, method="inclusive")[-1]
