"""A tree built from parsed text out of many classes, whose methods call one another recursively and change state."""

import json

TARIFF = """["sum", 0, ["cap", 40, ["metered", 3]], ["first", 0, ["trial", 2], ["flat", 15]],
             ["loyal", 3, ["highest", 0, ["flat", 4], ["rising", 2]]], ["floor", 5, ["carry", 10, ["metered", 1]]]]"""


class Rule:
    def __init__(self, setting):
        self.setting = setting
        self.parts = []
        self.months = 0
        self.last = None

    def bill(self, usage):
        self.months += 1
        self.last = self.amount(usage)
        return self.last

    def renew(self):
        self.months = 0
        for part in self.parts:
            part.renew()

    def statement(self, depth=0):
        text = "  " * depth + f"{type(self).__name__}: {self.last}\n"
        for part in self.parts:
            text += part.statement(depth + 1)
        return text


class Flat(Rule):
    def amount(self, usage):
        return self.setting


class Metered(Rule):
    def amount(self, usage):
        return self.setting * usage


class Rising(Rule):
    def amount(self, usage):
        return self.setting * self.months


class Trial(Rule):
    def amount(self, usage):
        return 1 if self.months <= self.setting else 0


class Sum(Rule):
    def amount(self, usage):
        total = 0
        for part in self.parts:
            total += part.bill(usage)
        return total


class Highest(Rule):
    def amount(self, usage):
        return max([part.bill(usage) for part in self.parts])


class First(Rule):
    def amount(self, usage):
        for part in self.parts:
            due = part.bill(usage)
            if due:
                return due
        return 0


class Cap(Rule):
    def amount(self, usage):
        return min(self.setting, self.parts[0].bill(usage))


class Floor(Rule):
    def amount(self, usage):
        return max(self.setting, self.parts[0].bill(usage))


class Loyal(Rule):
    def amount(self, usage):
        if self.months > self.setting:
            self.renew()
            return 0
        return self.parts[0].bill(usage)


class Carry(Rule):
    def amount(self, usage):
        return self.parts[0].bill(max(0, usage - self.setting))


KINDS = {
    "flat": lambda n: Flat(n), "metered": lambda n: Metered(n), "rising": lambda n: Rising(n),
    "trial": lambda n: Trial(n), "sum": lambda n: Sum(n), "highest": lambda n: Highest(n),
    "first": lambda n: First(n), "cap": lambda n: Cap(n), "floor": lambda n: Floor(n),
    "loyal": lambda n: Loyal(n), "carry": lambda n: Carry(n),
}


def assemble(entry):
    rule = KINDS[entry[0]](entry[1])
    for inner in entry[2:]:
        rule.parts.append(assemble(inner))
    return rule


tariff = assemble(json.loads(TARIFF))
for usage in (4, 19, 11, 26):
    print("due:", tariff.bill(usage))
print(tariff.statement())
