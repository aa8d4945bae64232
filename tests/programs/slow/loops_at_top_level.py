"""Ten nested loops that each reset a global, around a store into an array."""

import sys
import numpy as np
n = len(sys.argv)
T = np.zeros((3,) * 10)
best, hits = None, []
for a in range(n):
    s1 = 0
    for b in range(n):
        s2 = 0
        for c in range(n):
            s3 = 0
            for d in range(n):
                s4 = []
                for e in range(3):
                    s5 = 0
                    for f in range(n):
                        s6 = 0
                        for g in range(3):
                            s7 = 0
                            for h in range(n):
                                s8 = 0
                                for i in range(n):
                                    s9 = 0
                                    j = 0
                                    while j < n:
                                        T[a, b, c, d, e, f, g, h, i, j] += a * b + j
                                        s9 += 1.5; j += 1
                                        best = (a, b, c)
                                    s8 += s9
                                s7 += s8
                            s6 += s7
                        s5 += s6
                    s4.append(s5)
                s3 += len(s4)
            s2 += s3
        s1 += s2
    hits.append(s1)
