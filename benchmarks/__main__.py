"""Runs every cell in a process of its own, and prints the tables as Markdown."""

import importlib.metadata
import importlib.util
import os
import platform
import subprocess
import sys
from pathlib import Path

import click
from attrs import frozen

from benchmarks.programs import WORKLOADS
from benchmarks.tables import PEERS, TABLES

PROCESS_RUNS = 3
METER = Path(__file__).with_name("meter.py")


@frozen(order=True)
class Cost:
    seconds: float
    peak_bytes: int

    def __str__(self):
        unit, scale = next(each for each in (("s", 1), ("ms", 1e3), ("µs", 1e6)) if self.seconds * each[1] >= 0.9995)
        return f"{self.seconds * scale:.3g} {unit}, {self.peak_bytes / 2**20:.0f} MB"


def run(*args):
    """The cost of one Python process, and the lines that it printed."""
    command = [sys.executable, "-S", METER, sys.executable, *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(f"{args} failed:\n{done.stdout}{done.stderr}")
    *lines, last = done.stdout.splitlines()
    seconds, peak_bytes = last.split()
    return Cost(float(seconds), int(peak_bytes)), lines


def cell(name, row, column, seed):
    cost, lines = run("-m", "benchmarks.cell", name, row, column, seed)
    return Cost(float(lines[-1]), cost.peak_bytes)


def process(*args):
    return min(run(*args)[0] for _ in range(PROCESS_RUNS))


def is_present(column):
    return column not in PEERS or importlib.util.find_spec(column.lower()) is not None


def show(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def show_library(name, seed):
    table = TABLES[name]
    columns = list(filter(is_present, table.columns))

    def line(row):
        ours, *others = (cell(name, row, column, seed) for column in columns)
        return row, ours, *(f"{cost} ({cost.seconds / ours.seconds:.2f}x)" for cost in others)

    show(table.title, ["Input", *columns], map(line, table.rows))


def show_commands(seed):
    names = ("small GRU", "flow of 1,000")

    def cost(command, work):
        if command == "check":
            return process("-m", "anfer", command, "--no-cache", work.script())
        path = work.write()
        return process("-m", "anfer", command, f"{path}:main", *work.types, *output_option(command, path))

    def output_option(command, path):
        return () if command == "infer" else ("-o", path.with_suffix(".out"))

    works = [WORKLOADS[name](seed) for name in names]
    commands = ("check", "infer", "opt", "grad", "explore")
    rows = ((f"`anfer {command}`", *(cost(command, work) for work in works)) for command in commands)
    show("The command line, whole processes", ["Command", *names], rows)


def show_start_up():
    statements = [
        "pass",
        "import numpy",
        "import numpy, anfer",
        "import anfer; anfer.infer",
        "import anfer; anfer.grad",
    ]
    statements += [f"import {peer.lower()}" for peer in PEERS if is_present(peer)]
    show("Start-up, whole processes", ["Statement", "Cost"], ((f"`{s}`", process("-c", s)) for s in statements))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*TABLES, "commands", "start-up"]))
@click.option("--seed", default=0, type=click.IntRange(0), help="Chooses the programs and their arguments.")
def main(names, seed):
    """Time the named tables, or all of them."""
    packages = ["NumPy", *filter(is_present, PEERS)]
    versions = ", ".join(f"{package} {importlib.metadata.version(package)}" for package in packages)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, {versions}.")
    print("A cell has the time and its process's peak memory. In brackets is that time as a multiple of anfer's.")
    if absent := [peer for peer in PEERS if not is_present(peer)]:
        print(f"Not installed: {', '.join(absent)}.")
    for name in names or (*TABLES, "commands", "start-up"):
        if name == "commands":
            show_commands(seed)
        elif name == "start-up":
            show_start_up()
        else:
            show_library(name, seed)


if __name__ == "__main__":
    main()
