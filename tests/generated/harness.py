"""Judges the generated programs of a range of seeds, and prints each failure and then the totals."""

import argparse
import traceback
from collections import Counter
from pathlib import Path

from attrs import evolve

from tests.generated.generator import kinds_for, program
from tests.generated.judges import judge_calls, judge_fault, judge_gradient, judge_lowering, judge_program
from tests.generated.kinds import KINDS


def trial(seed, kinds=None):
    """A judge and its program. Of ten seeds, three are gradients and one has a planted fault, in ordinary code."""
    if seed % 10 == 9:
        return judge_fault, program(seed, faulty=True)
    kinds = kinds_for(seed) if kinds is None else kinds
    if seed % 10 >= 6:
        return judge_gradient, program(seed, kinds, smooth=True)
    sample = program(seed, kinds)
    return judge_program if sample.stands_alone else judge_calls, sample


def lowering_trial(seed, kinds=None):
    """Of four seeds, one is a gradient. What `lower` promises nothing for gives way to an ordinary program."""
    sample = program(seed, kinds_for(seed) if kinds is None else kinds, smooth=seed % 4 == 3)
    is_covered = sample.stands_alone and "big_" not in sample.text  # such ints do not fit in 64 bits
    sample = sample if is_covered else program(seed, smooth=sample.smooth)
    # NumPy's default order of ties depends on the processor.
    return judge_lowering, evolve(sample, text=sample.text.replace("np.argsort(", "np.argsort(kind='stable', a="))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--kinds", nargs="*", choices=KINDS, help="mix in these, and not a random few")
    parser.add_argument("--lower", action="store_true", help="judge `anfer.lower` instead")
    parser.add_argument("--show", action="store_true", help="print the programs, and judge nothing")
    options, totals = parser.parse_args(), Counter()
    for seed in range(options.first, options.first + options.count):
        judge, sample = (lowering_trial if options.lower else trial)(seed, options.kinds)
        if options.show:
            print(sample.text)
            continue
        try:
            outcome = judge(sample)
        except Exception as error:
            outcome, place = "FAILED", traceback.extract_tb(error.__traceback__)[-1]
            summary = " ".join(str(error).split())[:300]
            print(
                f"{seed}: {type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {summary}", flush=True
            )
        totals[f"{judge.__name__}: {outcome}"] += 1
    print(*(f"{name} {number}" for name, number in sorted(totals.items())), sep="\n")
    return any(name.endswith("FAILED") for name in totals)


if __name__ == "__main__":
    raise SystemExit(main())
