"""Stores at unknown indices in three levels of lists, inside a try."""

import random
DAYS, SLOTS, ROOMS = 5, 12, 14
class Lesson:
    def __init__(self, n): self.n = n; self.at = []
def main():
    table = [[[None for _ in range(ROOMS)] for _ in range(SLOTS)] for _ in range(DAYS)]
    load = {t: [[0] * SLOTS for _ in range(DAYS)] for t in "abcdefghijkl"}
    lessons = [Lesson(f"l{i}") for i in range(18)]
    for attempt in range(200):
        for l in lessons:
            t = random.choice(list(load))
            d, s, r = random.randrange(DAYS), random.randrange(SLOTS), random.randrange(ROOMS)
            try:
                for k in range(2):
                    if table[d][s + k][r] is None and not load[t][d][s + k]:
                        table[d][s + k][r] = l; load[t][d][s + k] += 1; l.at.append((d, s + k, r))
            except IndexError:
                table[d][s] = table[d][s][::-1]
    for day in table:
        for slot in day: print([x.n if x else "" for x in slot])
main()
