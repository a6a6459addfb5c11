"""Packing: rows of any length laid end to end in bins of one width, so that almost no token is padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from bertcl.runtime.rows import Encoding

# Kernels are generated and cached for each shape, so sizes are rounded up to keep the shapes few.
_WIDTH_STEP, _FINE_STEP = 16, 4
_READ_STEP = 8
_WIDEST_CHOICE = 112
# Attention in a bin this wide costs as much as all the products of its tokens.
_ATTENTION_PARITY = 600


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # [bins, width]
    positions: Tensor  # [bins, width]
    segments: Tensor  # [bins, width]
    barrier: Tensor  # [bins, width, width]: added to attention scores, so that a token sees its own row only
    tokens: Tensor  # [tokens]: where each row's tokens lie in the flattened bins, row after row
    read: Tensor | None  # [bins, read]: the tokens that are read out
    pool: Tensor | None  # [reads, bins * read]: averages them, row after row

    def chosen(self, states: Tensor) -> Tensor:
        """states: [bins * width, hidden] -> [bins * read, hidden], or all of them if no row has reads"""
        if self.read is None:
            return states
        bins = torch.arange(len(self.read), device=states.device).unsqueeze(1)
        return states.unflatten(0, self.ids.shape)[bins, self.read].flatten(0, 1)


def pack(rows: Sequence[Encoding], device: torch.device, *, alone: bool = False) -> Batch:
    """All of the rows have reads, or none has. With `alone`, each gets a bin to itself, which is plain padding."""
    lengths = [len(row.ids) for row in rows]
    bins, width, places = (len(rows), max(lengths), [(n, 0) for n in range(len(rows))]) if alone else _arrange(lengths)
    ids, positions, segments, owner = grid = np.zeros((4, bins, width), np.int64)
    read: list[list[int]] = [[] for _ in range(bins)]
    tokens, groups = [], []
    for number, (row, (bin_, start)) in enumerate(zip(rows, places, strict=True)):
        end = start + len(row.ids)
        ids[bin_, start:end] = row.ids
        positions[bin_, start:end] = np.arange(len(row.ids))
        segments[bin_, start + row.second_segment : end] = 1
        owner[bin_, start:end] = number + 1
        tokens.append(np.arange(start, end) + bin_ * width)
        for span in row.reads:
            groups.append((bin_, len(read[bin_]), len(span)))
            read[bin_].extend(start + offset for offset in span)

    readout: tuple[Tensor | None, Tensor | None] = None, None
    if groups:
        most = _round_up(max(map(len, read)), _READ_STEP)
        pool = np.zeros((len(groups), bins, most), np.float32)
        for group, (bin_, first, count) in enumerate(groups):
            pool[group, bin_, first : first + count] = 1 / count
        chosen = np.array([offsets + [0] * (most - len(offsets)) for offsets in read], np.int64)
        readout = send(chosen, device), send(pool.reshape(-1, bins * most), device)
    sent = send(grid, device)
    barrier = torch.where(sent[3].unsqueeze(2) == sent[3].unsqueeze(1), 0.0, -torch.inf)
    return Batch(sent[0], sent[1], sent[2], barrier, send(np.concatenate(tokens), device), *readout)


def send(values: Tensor | np.ndarray, device: torch.device) -> Tensor:
    """Copy from the CPU. On CUDA, a copy from pinned memory does not wait for the work that is queued."""
    tensor = torch.as_tensor(values)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def _arrange(lengths: Sequence[int]) -> tuple[int, int, list[tuple[int, int]]]:
    """The cheapest first-fit packing among a few widths: the count of bins, their width, and each row's place."""
    narrowest = _round_up(max(lengths), _WIDTH_STEP)
    longest_first = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    widths, options = [*range(narrowest, max(narrowest * 3 // 2, _WIDEST_CHOICE) + 1, _WIDTH_STEP)], []
    if 2 * min(lengths) > max(lengths):  # Rows that were sorted by length leave no gap that another could fill.
        widths.append(_round_up(max(lengths), _FINE_STEP))
    for width in widths:
        filled: list[int] = []
        places = [(0, 0)] * len(lengths)
        for index in longest_first:
            room = width - lengths[index]
            bin_ = next((bin_ for bin_, used in enumerate(filled) if used <= room), len(filled))
            if bin_ == len(filled):
                filled.append(0)
            places[index] = bin_, filled[bin_]
            filled[bin_] += lengths[index]
        options.append((len(filled), width, places))
    return min(options, key=lambda option: option[0] * option[1] * (_ATTENTION_PARITY + option[1]))


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step
