"""What a `bertcl` command costs, in a process of its own."""

import sys
import time
from contextlib import suppress

import psutil


def run_sampled(*arguments, **streams):
    """The exit status, and the peak of the resident memory in bytes."""
    process, peak = psutil.Popen([sys.executable, "-m", "bertcl", *arguments], **streams), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    return process.returncode, peak
