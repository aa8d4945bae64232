"""What the plots in three dimensions need of their arguments. Unlike those in two, they broadcast."""

from anfer import kit
from anfer.libraries.matplotlib.data import ABSENT, Data, broadcast, need_rank
from anfer.libraries.matplotlib.series import check_markers


def plot(xs: Data, ys: Data, *rest: Data, zs: Data = ABSENT, **options: Data) -> None:
    broadcast(xs=xs, ys=ys, zs=rest[0] if rest else zs)


def scatter(
    xs: Data, ys: Data, zs: Data = ABSENT, *rest: Data, s: Data = ABSENT, c: Data = ABSENT, **options: Data
) -> None:
    shape = broadcast(xs=xs, ys=ys, zs=zs)
    if shape is not None and xs.is_whole and ys.is_whole and (zs.is_whole or zs is ABSENT):
        check_markers(kit.product(shape), s, c)


def plot_surface(X: Data, Y: Data, Z: Data, **options: Data) -> None:
    need_rank(Z, "Z", 2)
    broadcast(X=X, Y=Y, Z=Z)
