from numpy import exp, linspace, ones, pi, sin


def simpson(f, a, b, panels):
    x = linspace(a, b, panels + 1)
    w = ones(panels + 1)
    w[1:-1:2], w[2:-1:2] = 4, 2
    return (b - a) / (3 * panels) * w.dot(f(x))


def refine(f, a, b, panels):
    coarse, fine = simpson(f, a, b, panels / 2), simpson(f, a, b, panels)
    return fine + (fine - coarse) / 15


print(refine(sin, 0, pi, 16), refine(lambda x: exp(-x * x), -3, 3, 32))
