"""Generators and deep copies over a board of pieces of several classes."""

import copy
import random
class Piece:
    steps = ()
    slides = False
    def __init__(self, colour): self.colour = colour; self.moved = False; self.history = []
    def moves(self, board, r, c):
        for dr, dc in self.steps:
            y, x = r + dr, c + dc
            while 0 <= y < 8 and 0 <= x < 8:
                other = board.cells[y][x]
                if other is not None and other.colour == self.colour: break
                yield (r, c, y, x)
                if other is not None or not self.slides: break
                y += dr; x += dc
    def __eq__(self, o): return type(o) is type(self) and o.colour == self.colour and o.history == self.history
class Rook(Piece): steps = [(0,1),(1,0),(0,-1),(-1,0)]; slides = True; worth = 5
class Bishop(Piece): steps = [(1,1),(1,-1),(-1,1),(-1,-1)]; slides = True; worth = 3
class Queen(Piece): steps = Rook.steps + Bishop.steps; slides = True; worth = 9
class King(Piece): steps = Queen.steps; worth = 99
class Knight(Piece): steps = [(1,2),(2,1),(-1,2),(-2,1),(1,-2),(2,-1),(-1,-2),(-2,-1)]; worth = 3
class Pawn(Piece):
    worth = 1
    def moves(self, board, r, c):
        d = 1 if self.colour == "w" else -1
        if 0 <= r + d < 8 and board.cells[r + d][c] is None: yield (r, c, r + d, c)
class Board:
    def __init__(self):
        self.cells = [[None] * 8 for _ in range(8)]
        for c, k in enumerate([Rook, Knight, Bishop, Queen, King, Bishop, Knight, Rook]):
            self.cells[0][c] = k("w"); self.cells[7][c] = k("b"); self.cells[1][c] = Pawn("w"); self.cells[6][c] = Pawn("b")
    def all(self, colour):
        return [m for r in range(8) for c in range(8) if self.cells[r][c] and self.cells[r][c].colour == colour for m in self.cells[r][c].moves(self, r, c)]
    def play(self, m):
        r, c, y, x = m
        p = self.cells[r][c]; p.moved = True; p.history.append(m)
        self.cells[y][x], self.cells[r][c] = p, None
    def score(self): return sum(p.worth * (1 if p.colour == "w" else -1) for row in self.cells for p in row if p)
def search(b, depth, colour):
    if not depth: return b.score(), None
    best = None
    for m in b.all(colour):
        n = copy.deepcopy(b)
        try: n.play(m)
        except AttributeError: continue
        s, _ = search(n, depth - 1, "b" if colour == "w" else "w")
        if best is None or (s > best[0]) == (colour == "w"): best = s, m
    return best
b = Board()
for turn in range(4):
    b.play(search(b, 2, "wb"[turn % 2])[1])
print(b.cells == Board().cells)
