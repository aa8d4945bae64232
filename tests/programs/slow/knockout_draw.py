"""A recursive __eq__ walks two linked structures whose links may each point at any of several objects."""

import random

CUPS = {
    "senior": ("harbour", "quarry", "moor", "castle", "meadow", "foundry", "abbey"),
    "youth": ("school", "common", "marsh", "windmill", "canal", "station"),
    "veterans": ("green", "orchard", "depot", "bridge", "priory"),
}


class Tie:
    def __init__(self, venue):
        self.venue = venue
        self.home = None
        self.away = None
        self.winner_plays = None
        self.goals = {"home": [], "away": []}
        self.officials = []

    def __eq__(self, other):
        if not isinstance(other, Tie) or self.venue != other.venue:
            return False
        as_drawn = self.home == other.home and self.away == other.away
        return as_drawn or self.home == other.away and self.away == other.home

    def rounds(self):
        return 1 + max(feeder.rounds() if feeder else 0 for feeder in (self.home, self.away))


def make_draw(venues):
    ties = [Tie(venue) for venue in venues]
    random.shuffle(ties)
    for place in range(1, len(ties)):
        tie, later = ties[place], ties[(place - 1) // 2]
        tie.winner_plays = later
        if place % 2:
            later.home = tie
        else:
            later.away = tie
    return ties[0]


def main():
    random.seed(2)
    for cup, venues in CUPS.items():
        last_year = make_draw(venues)
        this_year = make_draw(venues)
        while this_year == last_year:
            this_year = make_draw(venues)
        print(f"the {cup} cup has {this_year.rounds()} rounds and ends at the {this_year.venue}")


if __name__ == "__main__":
    main()
