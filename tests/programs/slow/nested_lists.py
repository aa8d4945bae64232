"""Deeply nested loops and comprehensions that each fill a list."""

import sys
n = len(sys.argv)
def cube():
    return [[[[[[[[[a + i for i in range(n)] for h in range(n)] for g in range(n)] for f in range(n)] for e in range(n)] for d in range(n)] for c in range(n)] for b in range(2)] for a in range(2)]
cube()
def nest():
    r0 = []
    for a in range(3):
        r1 = []
        for b in range(3):
            r2 = []
            for c in range(3):
                r3 = []
                for d in range(3):
                    r4 = []
                    for e in range(3):
                        r5 = []
                        for f in range(3):
                            r6 = []
                            for g in range(3):
                                r7 = []
                                for h in range(3):
                                    r7.append(a + h)
                                r6.append(r7)
                            r5.append(r6)
                        r4.append(r5)
                    r3.append(r4)
                r2.append(r3)
            r1.append(r2)
        r0.append(r1)
    return r0
nest()
