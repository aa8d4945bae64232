"""Global lists, three deep, are written at unknown indices."""

import random
N = 9
cube = [[[True] * N for _ in range(N)] for _ in range(N)]
grid = [[0] * N for _ in range(N)]
notes = [[[] for _ in range(N)] for _ in range(N)]
def place(r, c, v):
    grid[r][c] = v + 1
    notes[r][c].append((r, c, v))
    for k in range(N):
        cube[r][k][v] = False
        cube[k][c][v] = False
        cube[r][c][k] = False
    for i in range(3):
        for j in range(3):
            cube[r // 3 * 3 + i][c // 3 * 3 + j][v] = False
for step in range(20):
    r, c = random.randrange(N), random.randrange(N)
    for v in range(N):
        if cube[r][c][v]:
            place(r, c, v)
            break
for r in range(N):
    for c in range(N):
        if not grid[r][c]:
            opts = [v for v in range(N) if cube[r][c][v]]
            if len(opts) == 1:
                place(r, c, opts[0])
print(grid)
