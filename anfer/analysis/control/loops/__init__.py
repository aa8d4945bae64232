"""Loops. Their iterations are peeled while that is cheap and certain, and the rest run to a fixed point.

| File | Job |
|---|---|
| `fixed_point.py` | Join, widen, and iterate until stable. This alone is sound; the rest adds precision. |
| `peeling.py` | Analyse the first iterations one by one, and unroll them. |
| `last_iteration.py` | Look for errors in the last one. |
| `list_lengths.py` | Extrapolate the lengths of the lists that the loop fills. |
| `rolling.py` | Choose between a loop and the unrolled iterations, for the typed program. |
| `loop.py`, `rule.py` | Run one iteration; and put the parts together. |
"""
