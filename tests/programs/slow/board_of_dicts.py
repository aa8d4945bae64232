"""A list of lists of dicts is read and written at unknown indices."""

import random
class Board:
    def __init__(self, n):
        self.n = n
        self.cells = [[{"owner": None, "units": []} for _ in range(n)] for _ in range(n)]
    def move(self, r, c):
        for dr in (-1, 0, 1):
            for dc in (-1, 0, 1):
                t = self.cells[(r + dr) % self.n][(c + dc) % self.n]
                t["owner"] = (r, c)
                t["units"].append(f"u{dr}{dc}")
                self.cells[r][c], self.cells[c][r] = self.cells[c][r], self.cells[r][c]
b = Board(18)
for turn in range(15):
    b.move(random.randrange(18), random.randrange(18))
for row in b.cells:
    print([len(c["units"]) for c in row])
