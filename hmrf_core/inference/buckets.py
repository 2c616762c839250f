"""The kernels of variable elimination.

A bucket's table has one digit for its own site, the most significant, and then one for each
step of its scope. Summing out the first digit gives its message. Only messages are kept.
"""

from typing import NamedTuple

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.compiled import kernel
from hmrf_core.inference.ordering import Buckets


class Tables(NamedTuple):
    """The numbers of one elimination, by step."""

    scores: Floats
    """(steps, classes): site scores, plus the log messages that depend on this site alone."""
    links: Ints
    """Per entry of `Buckets.scopes`, its row of `edge_tables`; the last row is all ones."""
    edge_tables: Floats
    message_starts: Ints
    messages: Floats
    table: Floats
    """Room for the largest table."""
    offsets: Ints
    """(2, room): a child's message index is the sum of a high part and a low part."""


@kernel
def _fill_offsets(
    buckets: Buckets, step: int, child: int, first: np.int64, stop: int, classes: int, offsets: Ints
) -> int:
    """The child's index for each value of the table's digits first..stop-1. Returns how many."""
    scope_starts, scopes = buckets.scope_starts, buckets.scopes
    place, stride, count = scope_starts[child + 1] - 1, 1, 1
    offsets[0] = 0
    for digit in range(scope_starts[step + 1] - scope_starts[step], first - 1, -1):
        shared = digit == 0 or scopes[place] == scopes[scope_starts[step] + digit - 1]
        if digit < stop:
            for k in range(1, classes):
                for index in range(count):
                    offsets[k * count + index] = offsets[index] + k * stride * shared
            count *= classes
        if shared:
            place -= 1
            stride *= classes
    return count


@kernel
def _exchange(buckets: Buckets, tables: Tables, step: int, child: int, sums: Floats) -> None:
    """Multiply the table by a child's message or, given room for `sums`, sum it onto that."""
    classes, highs, lows = tables.scores.shape[1], tables.offsets[0], tables.offsets[1]
    digits = buckets.scope_starts[step + 1] - buckets.scope_starts[step] + 1
    rows = _fill_offsets(buckets, step, child, np.int64(0), digits // 3, classes, highs)
    columns = _fill_offsets(buckets, step, child, digits // 3, digits, classes, lows)
    table, messages, start = tables.table, tables.messages, tables.message_starts[child]
    for row in range(rows):
        entry, high = np.uint64(row * columns), np.uint64(highs[row])
        if len(sums):
            for column in range(np.uint64(columns)):
                sums[high + lows[column]] += table[entry + column]
        else:
            high += np.uint64(start)
            for column in range(np.uint64(columns)):
                table[entry + column] *= messages[high + lows[column]]


@kernel
def _scale_to_one(values: Floats) -> float:
    """Divide by the largest value, and return its logarithm."""
    largest = 0.0
    for value in values:
        largest = max(largest, value)
    scale = 1 / largest
    for index in range(len(values)):
        values[index] *= scale
    return np.log(largest)


@kernel
def _fill_table(buckets: Buckets, tables: Tables, step: int) -> float:
    """Multiply a site's potentials, edges and messages. Returns the log of the scale taken out."""
    scores, links, edge_tables, message_starts, _, table, _ = tables
    classes, size = scores.shape[1], message_starts[step + 1] - message_starts[step]
    log_scale = -np.inf
    for k in range(classes):
        log_scale = max(log_scale, scores[step, k])
    for k in range(classes):
        start, count = np.uint64(k * size), 1
        table[start] = np.exp(scores[step, k] - log_scale)
        for place in range(buckets.scope_starts[step + 1] - 1, buckets.scope_starts[step] - 1, -1):
            for other in range(1, classes):
                factor, copy = edge_tables[links[place], k, other], start + np.uint64(other * count)
                for index in range(np.uint64(count)):
                    table[copy + index] = table[start + index] * factor
            factor = edge_tables[links[place], k, 0]
            if factor != 1:
                for index in range(np.uint64(count)):
                    table[start + index] *= factor
            count *= classes
    child, taken = buckets.first_child[step], 0
    while child >= 0:
        if message_starts[child + 1] - message_starts[child] > classes:
            _exchange(buckets, tables, step, child, table[:0])
            taken += 1
            if taken > 2:
                log_scale += _scale_to_one(table[: classes * size])
        child = buckets.next_sibling[child]
    return log_scale


@kernel
def collect(buckets: Buckets, tables: Tables, first: int, stop: int, maximum: bool) -> float:
    """Sum (or maximise) out the sites of some steps. Returns their part of log Z."""
    classes, log_z = tables.scores.shape[1], 0.0
    for step in range(first, stop):
        log_z += _fill_table(buckets, tables, step)
        message = tables.messages[tables.message_starts[step] : tables.message_starts[step + 1]]
        for k in range(classes):
            part = tables.table[k * len(message) :]
            for index in range(len(message)):
                so_far = message[index] if k else 0.0
                message[index] = max(so_far, part[index]) if maximum else so_far + part[index]
        log_z += _scale_to_one(message)
        if len(message) == classes:
            # In logarithms, because a hub may have thousands of such children.
            for k in range(classes):
                tables.scores[buckets.scopes[buckets.scope_starts[step]], k] += np.log(message[k])
    return log_z


@kernel
def distribute(
    buckets: Buckets, tables: Tables, first: int, stop: int, sums: Floats, probabilities: Floats
) -> None:
    """Go back through some steps, replacing each message by the one from the other side."""
    classes, starts = tables.scores.shape[1], tables.message_starts
    for step in range(stop - 1, first - 1, -1):
        _fill_table(buckets, tables, step)
        outside, marginal = tables.messages[starts[step] : starts[step + 1]], probabilities[step]
        total = 0.0
        for k in range(classes):
            part, share = tables.table[k * len(outside) :], 0.0
            for index in range(len(outside)):
                part[index] *= outside[index]
                share += part[index]
            marginal[k] = share
            total += share
        child = buckets.first_child[step]
        while child >= 0:
            message = tables.messages[starts[child] : starts[child + 1]]
            for index in range(len(message)):
                sums[index] = marginal[index] if len(message) == classes else 0.0
            if len(message) > classes:
                _exchange(buckets, tables, step, child, sums)
            for index in range(len(message)):
                message[index] = sums[index] / total / max(message[index], 1e-300)
            child = buckets.next_sibling[child]
        for k in range(classes):
            marginal[k] /= total


@kernel
def trace_back(buckets: Buckets, tables: Tables, noise: Floats, maps: Ints) -> None:
    """Give each step the class with the largest conditional weight over `noise`, last first.

    `noise` is (maps, steps, classes). Exponential noise makes exact draws, and ones the MPE.
    """
    scores, links, edge_tables, starts, messages, weights, _ = tables
    scope_starts, scopes, classes = buckets.scope_starts, buckets.scopes, scores.shape[1]
    potentials = np.empty(classes)
    for step in range(len(scores) - 1, -1, -1):
        best = -np.inf
        for k in range(classes):
            best = max(best, scores[step, k])
        for k in range(classes):
            potentials[k] = np.exp(scores[step, k] - best)
        for number in range(len(maps)):
            for k in range(classes):
                weights[k] = potentials[k] / noise[number, step, k]
                for place in range(scope_starts[step], scope_starts[step + 1]):
                    weights[k] *= edge_tables[links[place], k, maps[number, scopes[place]]]
            child = buckets.first_child[step]
            while child >= 0:
                stride, index = (starts[child + 1] - starts[child]) // classes, 0
                for place in range(scope_starts[child] + 1, scope_starts[child + 1]):
                    index = index * classes + maps[number, scopes[place]]
                if stride > 1:
                    total = 0.0
                    for k in range(classes):
                        weights[k] *= messages[starts[child] + k * stride + index]
                        total += weights[k]
                    for k in range(classes):
                        weights[k] /= total
                child = buckets.next_sibling[child]
            chosen = 0
            for k in range(1, classes):
                if weights[k] > weights[chosen]:
                    chosen = k
            maps[number, step] = chosen
