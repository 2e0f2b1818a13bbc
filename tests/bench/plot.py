# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Plots an incast's rates and queue over time, with DCQCN on and off."""

from pathlib import Path
from typing import Any, Dict

from lab import paths

from . import load
from .load import INTERVAL_MS, Load, Outcome

NAME = "plot-dcqcn"
FILE = Path("build/bench/dcqcn.png")
SENDERS = 8


def _run(star: paths.Star, enabled: bool, seconds: int) -> Outcome:
    def switch(value: int) -> None:
        star.guest.run("\n".join(
            f"{host.enter} sroce cc set {host.link} rp_enable {value}"
            for host in star.senders(SENDERS)))

    switch(int(enabled))
    try:
        # As many bytes in flight as the rows have, but counted more finely.
        return load.run(star, paths.INCAST_MARKING, Load(
            seconds * 1000, SENDERS, "--size 8192 --depth 32"))
    finally:
        switch(1)


def _draw(rates: Any, queue: Any, outcome: Outcome) -> None:
    megabits = [[count * 8 / 1000 / INTERVAL_MS
                 for count in flow.interval_bytes] for flow in outcome.rdma]
    times = [(n + 0.5) * INTERVAL_MS for n in range(len(megabits[0]))]
    for flow in megabits:
        rates.plot(times, flow, linewidth=0.8)
    rates.plot(times, list(map(sum, zip(*megabits))), "k", label="all senders")
    rates.axhline(paths.MEGABITS, color="grey", linestyle=":", label="port")
    times, waiting = map(list, zip(*outcome.queue))
    queue.plot(times, [count / 1024 for count in waiting], linewidth=0.8)
    queue.set_xlabel("Guest time, ms")


def save(outcomes: Dict[str, Outcome]) -> None:
    # It takes seconds to load, which the other rows need not wait for.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 6), layout="constrained")
    figure.suptitle(f"{SENDERS}:1 incast into a {paths.MEGABITS} Mb/s port "
                    "that marks, by instruction count")
    rates, queues = figure.subplots(2, len(outcomes), sharex=True,
                                    sharey="row")
    for column, (title, outcome) in enumerate(outcomes.items()):
        rates[column].set_title(title)
        _draw(rates[column], queues[column], outcome)
    rates[0].set(ylabel="Goodput, Mb/s", ylim=(0, None))
    rates[0].legend()
    queues[0].set(ylabel="Queue, KiB", ylim=(0, None))
    figure.savefig(FILE, dpi=100)


def plot(star: paths.Star, seconds: int) -> None:
    save({"DCQCN on": _run(star, True, seconds),
          "DCQCN off": _run(star, False, seconds)})
