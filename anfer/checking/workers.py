"""Checking files in several processes."""

import functools
import gc
import itertools
import os
import signal
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from anfer.checking.files import Reach, checker, our_fault
from anfer.checking.reports import FileReport
from anfer.checking.settings import Settings
from anfer.frontend.static.files import shortest, start_of

_RUNS_PER_SHARE = 8


def in_processes(
    tasks: Mapping[Path, Reach], files: Sequence[Path], given: Settings, verbose: bool, jobs: int
) -> Iterator[FileReport]:
    """A process keeps the modules that it has read, so its share is fixed beforehand and every run gives one answer."""
    running: dict[Future[FileReport], tuple[ProcessPoolExecutor, deque[Path]]] = {}

    def go_on(pool: ProcessPoolExecutor, share: deque[Path]) -> None:
        if share:
            running[pool.submit(_check, share[0], tasks[share[0]], given, verbose)] = pool, share
        else:
            pool.shutdown()

    for share in _shares(list(tasks), jobs):
        go_on(_new_pool(files), share)
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            pool, share = running.pop(future)
            file = share.popleft()
            try:
                report = future.result()
            except BrokenProcessPool:
                pool = _new_pool(files)
                report = FileReport(file, 0, [our_fault("it died", start_of(Path(shortest(file))))])
            go_on(pool, share)
            yield report


def _shares(files: Sequence[Path], count: int) -> list[deque[Path]]:
    """Runs of neighbours, which import the same modules. Each share has several, since folders differ in their cost."""
    ends = list(itertools.accumulate(map(os.path.getsize, files)))
    shares: list[deque[Path]] = [deque() for _ in range(count)]
    for file, end in zip(files, ends):
        shares[end * count * _RUNS_PER_SHARE // (ends[-1] + 1) % count].append(file)
    return shares


def _new_pool(files: Sequence[Path]) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, initializer=_start, initargs=(files, gc.get_threshold()))


def _start(files: Sequence[Path], thresholds: Sequence[int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent reports an interrupt
    gc.set_threshold(*thresholds)
    _files[:] = files


_files: list[Path] = []  # in a worker, all that are being checked
_checker = functools.cache(functools.partial(checker, _files))


def _check(file: Path, reach: Reach, given: Settings, verbose: bool) -> FileReport:
    return _checker(given, verbose)(file, reach)
