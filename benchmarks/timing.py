"""Runners take turns, so that a change in the machine's speed touches them all."""

import statistics
import time

import torch

from bertcl.runtime.graph import threads

torch.set_num_threads(threads())  # as many as the ready model takes
is_one_thread = threads() == 1
# On one thread, the processor's time is the clock, which a busy host disturbs far less.
clock = time.process_time if is_one_thread else time.perf_counter


def describe_machine():
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}")


def rate(count, work, clock=clock):
    def measure():
        started = clock()
        work()
        return count / (clock() - started)

    return measure


def race(title, rounds, runners):
    """Each runner's median rate. An unmeasured first round lets kernels compile and caches fill."""
    rates = {name: [] for name in runners}
    for number in range(rounds + 1):
        for name, measure in runners.items():
            rates[name] += [measure()] * (number > 0)
    medians = {name: statistics.median(each) for name, each in rates.items()}
    print(f"\n{title}")
    for name, median in medians.items():
        ratio, spread = median / next(iter(medians.values())), f"{min(rates[name]):.1f} to {max(rates[name]):.1f}"
        print(f"  {name:<44} {median:8.1f} /s  ({spread})  {ratio:6.2f}x", flush=True)
    return medians
