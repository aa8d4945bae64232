def main(x):
    for i in range(2):
        try:
            continue
        finally:
            return x + i


def inputs(rng):
    return [(rng.normal(size=3),)]
