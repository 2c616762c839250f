"""Work shared between threads."""

import threading

import pytest

from hmrf_core.compiled import in_threads


@pytest.fixture(params=[1, 2, 5], autouse=True)
def threads(request, monkeypatch):
    monkeypatch.setenv("HMRF_THREADS", str(request.param))
    return request.param


@pytest.mark.parametrize("count", [0, 1, 40])
def test_results_keep_their_order_also_in_nested_calls(count):
    def row(number):
        return in_threads(lambda other: number * other, range(count))

    assert in_threads(row, range(count)) == [[a * b for b in range(count)] for a in range(count)]


def test_every_thread_takes_part(threads):
    together = threading.Barrier(threads, timeout=60)
    assert sorted(in_threads(lambda _: together.wait(), range(threads))) == list(range(threads))


def test_a_fault_in_any_thread_reaches_the_caller(threads):
    together = threading.Barrier(threads, timeout=60)

    def work(number):
        together.wait()
        return 1 / (number - faulty)

    for faulty in range(threads):  # noqa: B007
        with pytest.raises(ZeroDivisionError):
            in_threads(work, range(threads))
