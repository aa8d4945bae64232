"""sklearn.datasets."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import Bunch
from anfer.libraries.sklearn.validation import whole

datasets = kit.Library("sklearn.datasets")


_MEASURES = "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry,fractal dimension"
_CELLS = [form.format(each) for form in ("mean {}", "{} error", "worst {}") for each in _MEASURES.split(",")]
_WINES = """alcohol malic_acid ash alcalinity_of_ash magnesium total_phenols flavanoids nonflavanoid_phenols
proanthocyanins color_intensity hue od280/od315_of_diluted_wines proline"""
_HOUSES = "MedInc HouseAge AveRooms AveBedrms Population AveOccup Latitude Longitude"
_FEATURE_NAMES = {
    "load_iris": [f"{part} {side} (cm)" for part in ("sepal", "petal") for side in ("length", "width")],
    "load_wine": _WINES.split(),
    "load_breast_cancer": _CELLS,
    "load_digits": [f"pixel_{row}_{column}" for row in range(8) for column in range(8)],
    "load_diabetes": ["age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6"],
    "load_linnerud": ["Chins", "Situps", "Jumps"],
    "fetch_california_housing": _HOUSES.split(),
}


@kit.intrinsic
def _feature_names(name: kit.Value) -> kit.Value:
    names = _FEATURE_NAMES.get(kit.constant(name, "the name of a data set"))
    return kit.ANY if names is None else kit.Items(list, tuple(map(kit.Const, names)))


@kit.intrinsic
def _blank(context: kit.RuleContext, name: kit.Const) -> kit.Value:
    """An object of another library's described class, by which that class is reached without importing it."""
    return kit.new_object(context, name.value)


def _as_tables(name: str, X: Any, y: Any) -> Any:
    if y.ndim > 1:
        raise NotImplementedError
    data = type(_blank("pandas.DataFrame"))(X, columns=_feature_names(name))
    frame, label = data.copy(), "MedHouseVal" if name == "fetch_california_housing" else "target"
    frame[label] = y
    return {"data": data, "target": frame[label], "frame": frame}


def _data_set(
    name: str, shape: tuple[int, int], classes: int = 0, outputs: tuple[int, ...] = (), side: int = 0
) -> None:
    """With no `classes` the targets are real numbers. `side` is that of the samples as square images."""
    dtype, target = np.float32 if name == "fetch_olivetti_faces" else np.float64, int if classes else float

    def load(*, return_X_y: Any = False, as_frame: Any = False, n_class: Any = 10, **options: Any) -> Any:
        count = shape[0] if n_class == 10 else len(kit.some_array(None, (None,)))
        X, y = kit.some_array(dtype, (count, shape[1])), kit.some_array(target, (count, *outputs))
        names = kit.some_array(None, shape[1:]) if name == "load_breast_cancer" else _feature_names(name)
        entries = {"data": X, "target": y, "feature_names": names}
        if as_frame:
            entries |= _as_tables(name, X, y)
        if return_X_y:
            return entries["data"], entries["target"]
        if side:
            entries["images"] = kit.some_array(dtype, (count, side, side))
        if classes:
            entries["target_names"] = kit.some_array(None, (classes,))
        return Bunch(**entries)

    load.__name__ = name
    datasets.code()(load)


_data_set("load_iris", (150, 4), 3)
_data_set("load_wine", (178, 13), 3)
_data_set("load_breast_cancer", (569, 30), 2)
_data_set("load_digits", (1797, 64), 10, side=8)
_data_set("load_diabetes", (442, 10))
_data_set("load_linnerud", (20, 3), outputs=(3,))
_data_set("fetch_california_housing", (20640, 8))
_data_set("fetch_olivetti_faces", (400, 4096), 40, side=64)


@datasets.code()
def load_sample_image(image_name: Any) -> Any:
    return kit.some_array(np.uint8, (427, 640, 3))


def _samples(count: Any, features: Any, target: Any) -> Any:
    """`count` may be a sequence, with the number of samples in each class."""
    X = kit.some_array(float, (whole(sum(count) if isinstance(count, (list, tuple)) else count), features))
    return X, kit.some_array(target, (len(X),))


@datasets.code()
def make_classification(n_samples: Any = 100, n_features: Any = 20, **options: Any) -> Any:
    return _samples(n_samples, n_features, int) if options.get("return_X_y", True) else kit.unknown()


@datasets.code()
def make_regression(
    n_samples: Any = 100, n_features: Any = 100, *, n_targets: Any = 1, coef: Any = False, **options: Any
) -> Any:
    X = kit.some_array(float, (n_samples, n_features))
    y, weights = (np.squeeze(kit.some_array(float, (size, n_targets))) for size in X.shape)
    return (X, y, weights) if coef else (X, y)


@datasets.code()
def make_blobs(n_samples: Any = 100, n_features: Any = 2, *, centers: Any = None, **options: Any) -> Any:
    is_counted = centers is None or isinstance(centers, (int, np.integer))
    X, y = _samples(n_samples, n_features if is_counted else kit.outline(centers).shape[1], int)
    return (X, y, kit.some_array(None, (None, X.shape[1]))) if options.get("return_centers") else (X, y)


@datasets.code()
@datasets.code("make_circles")
def make_moons(n_samples: Any = 100, **options: Any) -> Any:
    return _samples(n_samples, 2, np.intp)


@datasets.code()
@datasets.code("make_s_curve")
def make_swiss_roll(n_samples: Any = 100, **options: Any) -> Any:
    return _samples(n_samples, 3, float)


@datasets.code()
def make_friedman1(n_samples: Any = 100, n_features: Any = 10, **options: Any) -> Any:
    return _samples(n_samples, n_features, float)
