import numpy as np


def neighbours(board):
    padded = np.pad(board, 1, mode="wrap")
    total = np.zeros(board.shape, dtype=int)
    rows, cols = board.shape
    for dr in range(3):
        for dc in range(3):
            if (dr, dc) != (1, 1):
                total += padded[dr : dr + rows, dc : dc + cols]
    return total


def generations(board, count):
    for _ in range(count):
        n = neighbours(board)
        board = ((n == 3) | ((n == 2) & (board == 1))).astype(int)
        yield board


start = (np.random.default_rng(5).random((16, 24)) < 0.3).astype(int)
print([int(board.sum()) for board in generations(start, 30)])
