"""A list of separate row lists is read and written at unknown indices inside nested loops."""

import random

ROWS, SEATS = 16, 18
BOOKINGS = [
    ("school", 7), ("choir", 5), ("family", 4), ("couple", 2),
    ("club", 6), ("office", 3), ("critic", 1), ("team", 8),
]


class Hall:
    def __init__(self):
        self.plan = [[None] * SEATS for _ in range(ROWS)]

    def side_by_side(self, party, size, rows, starts):
        for row in rows:
            for start in starts:
                if start + size <= SEATS and not any([self.plan[row][start + k] for k in range(size)]):
                    for k in range(size):
                        self.plan[row][start + k] = f"{party}-{k}"
                    return True
        return False

    def with_gaps(self, party, size, rows, starts):
        for row in rows:
            for start in starts:
                if start + 2 * size <= SEATS and not any([self.plan[row][start + 2 * k] for k in range(size)]):
                    for k in range(size):
                        self.plan[row][start + 2 * k] = f"{party}-{k}"
                    return True
        return False

    def over_two_rows(self, party, size, rows, starts):
        for row in rows:
            for start in starts:
                if row + 1 >= ROWS or start + size // 2 >= SEATS:
                    continue
                if not any([self.plan[row + k % 2][start + k // 2] for k in range(size)]):
                    for k in range(size):
                        self.plan[row + k % 2][start + k // 2] = f"{party}-{k}"
                    return True
        return False

    def book(self, party, size):
        rows = random.sample(range(ROWS), ROWS)
        starts = list(range(SEATS))
        random.shuffle(starts)
        wish = random.choice([self.side_by_side, self.with_gaps, self.over_two_rows])
        return wish(party, size, rows, starts) or self.side_by_side(party, size, rows, starts)


def main():
    random.seed(5)
    hall = Hall()
    for party, size in BOOKINGS:
        if not hall.book(party, size):
            print("no room for", party)
    for row in hall.plan:
        print("".join(seat[0] if seat else "." for seat in row))


if __name__ == "__main__":
    main()
