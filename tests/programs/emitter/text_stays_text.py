"""Quotes, braces, backslashes and line ends in strings, keys, keywords and format specifications."""

def keep(**named):
    return named

def main(x, n, width):
    table = {"it's": n, 'say "hi"': x, "a\\b\n#": 3}
    plain = f"{n:>{width}} {{braces}} \\ \" ' \n {x!r:^12} {x:.{n}f}{n}"
    nested = f"""{table["it's"]} {table['say "hi"']:.2f} {'#'} { {1: n}[1] } {n if n else -1} {n != 2}"""
    print(plain, nested, f"{x}", f"{n:'^7}", f"{'é'!a}", sep='"""')
    return plain, nested, keep(**{"not a name": n, "class": x}), "%s'%d" % ("'''", n)

def inputs(rng):
    return [(1.5, 2, 6)]
