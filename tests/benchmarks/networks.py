"""Training and prediction: skhouse beside SciKeras, tuned Keras, scikit-learn and PyTorch."""

import os
from functools import partial

import numpy as np

from tests.benchmarks.harness import Case, seconds

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")


def table(n_rows):
    X = np.random.default_rng(0).random((n_rows, 18), dtype=np.float32)
    return X, X[:, -1] * X[:, -2] + 0.5 * X[:, -3]


def evidence(predicted, y):
    return f"R² {1 - np.mean((np.ravel(predicted) - y) ** 2) / np.var(y):.3f}"


def wrappers(library):
    if library == "skhouse":
        import skhouse.neural as module
    else:
        import scikeras.wrappers as module
    return module


def stock(kind, width=100):
    import keras
    from keras import layers as L

    def dense():
        return L.Dense(width, "relu")

    steps = L.Reshape((18, 1))
    middle = {
        "dense": lambda: [dense(), dense(), dense()],
        "lstm": lambda: [steps, L.LSTM(30, return_sequences=True), L.LSTM(42)],
        "gru": lambda: [steps, L.GRU(24)],
        "convolution": lambda: [
            steps,
            L.Conv1D(16, 3, activation="relu"),
            L.MaxPooling1D(),
            L.Flatten(),
            dense(),
        ],
        "batch normalisation": lambda: [dense(), L.BatchNormalization(), dense()],
        "dropout": lambda: [dense(), L.Dropout(0.2), dense(), L.Dropout(0.2)],
        "embedding": lambda: [L.Rescaling(49), L.Embedding(50, 8), L.Flatten(), dense()],
        "classifier": lambda: [dense(), dense()],
    }[kind]()
    last = L.Dense(3, "softmax") if kind == "classifier" else L.Dense(1)
    return keras.Sequential([keras.Input((18,)), *middle, last])


def regressor(library, kind, width=100, **options):
    module = wrappers(library)
    build = partial(stock, kind, width=width)
    if kind == "build_lstm":
        build = module.build_lstm
    return module.KerasRegressor(
        build, **{"loss": "mse", "optimizer": "adam", "verbose": 0} | options
    )


def fit_wrapper(library, kind, n_rows, **options):
    X, y = table(n_rows)
    if kind == "classifier":
        y = np.digitize(y, [0.3, 0.6])
        model = wrappers(library).KerasClassifier(
            partial(stock, kind),
            loss="sparse_categorical_crossentropy",
            optimizer="adam",
            metrics=["accuracy"],
            verbose=0,
            **options,
        )
    else:
        model = regressor(library, kind, **options)
    time, _ = seconds(lambda: model.fit(X, y))
    assert getattr(model, "trainer_", "compiled") == "compiled"
    return time, evidence(model.predict(X[:2000], verbose=0), y[:2000])


def fit_keras(kind, n_rows, steps_per_execution, jit_compile=True, **options):
    import keras  # noqa: F401

    X, y = table(n_rows)

    def work():
        model = stock(kind)
        model.compile(
            "adam", "mse", jit_compile=jit_compile, steps_per_execution=steps_per_execution
        )
        model.fit(X, y, verbose=0, **options)
        return model

    time, model = seconds(work)
    return time, evidence(model(X[:2000]), y[:2000])


def fit_mlp(n_rows, epochs, batch_size, validation_split):
    import warnings

    from sklearn.neural_network import MLPRegressor

    warnings.simplefilter("ignore")
    X, y = table(n_rows)
    model = MLPRegressor(
        hidden_layer_sizes=(100, 100, 100),
        alpha=0,
        batch_size=batch_size,
        max_iter=epochs,
        n_iter_no_change=epochs,
        early_stopping=True,
        validation_fraction=validation_split,
    )
    return seconds(lambda: model.fit(X, y))[0], evidence(model.predict(X), y)


def fit_torch(kind, n_rows, n_threads, epochs, batch_size, validation_split=0.0):
    import torch
    import torch._dynamo  # The first optimizer would import it, inside the timing.
    from torch import nn

    torch.set_num_threads(n_threads)
    X, y = map(torch.from_numpy, table(n_rows))
    cut = int(n_rows * (1 - validation_split))

    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.first = nn.LSTM(1, 30, batch_first=True)
            self.second = nn.LSTM(30, 42, batch_first=True)
            self.last = nn.Linear(42, 1)

        def forward(self, x):
            return self.last(self.second(self.first(x[..., None])[0])[0][:, -1])

    def work():
        hidden = [part for n in (18, 100, 100) for part in (nn.Linear(n, 100), nn.ReLU())]
        model = Recurrent() if kind == "lstm" else nn.Sequential(*hidden, nn.Linear(100, 1))
        optimizer = torch.optim.Adam(model.parameters(), fused=True)
        for _ in range(epochs):
            for rows in torch.randperm(cut).split(batch_size):
                optimizer.zero_grad()
                nn.functional.mse_loss(model(X[rows])[:, 0], y[rows]).backward()
                optimizer.step()
            with torch.no_grad():
                for start in range(cut, n_rows, batch_size):
                    rows = slice(start, start + batch_size)
                    nn.functional.mse_loss(model(X[rows])[:, 0], y[rows])
        return model

    time, model = seconds(work)
    return time, evidence(model(X[:2000]).detach().numpy(), y[:2000].numpy())


def search(library):
    from sklearn.model_selection import GridSearchCV

    X, y = table(5000)
    grid = {"model__width": [32, 64], "optimizer__learning_rate": [1e-3, 3e-3]}
    model = regressor(library, "dense", epochs=20, batch_size=50)
    model = GridSearchCV(model, grid, cv=3, error_score="raise")
    return seconds(lambda: model.fit(X, y))[0], f"R² {model.best_score_:.3f}"


def small_fits(kind):
    import psutil

    X, y = table(210)
    model, sizes = regressor("skhouse", kind, epochs=2), []

    def work():
        model.fit(X, y).predict(X)
        sizes.append(psutil.Process().memory_info().rss / 1e6)

    return seconds(work, 60)[0], f"{sizes[59] - sizes[19]:+.0f} MB from the 20th to the 60th"


def predict(library, n_rows, repeats):
    X, y = table(max(n_rows, 2000))
    model = regressor(library, "dense", epochs=3).fit(X[:2000], y[:2000])
    time, _ = seconds(lambda: model.predict(X[:n_rows]), repeats)
    return time, evidence(model.predict(X[:2000]), y[:2000])


def against_scikeras(title, function, *args, **options):
    return Case(title, {n: partial(function, n, *args, **options) for n in ("skhouse", "SciKeras")})


DENSE = {"n_rows": 17_290, "epochs": 50, "batch_size": 50, "validation_split": 0.2}
LSTM = {"n_rows": 15_770, "epochs": 50, "batch_size": 20}
OWN = {"n_rows": 10_000, "epochs": 30, "batch_size": 32}
OWN_KINDS = ["gru", "convolution", "batch normalisation", "dropout", "embedding", "classifier"]
CASES = {
    "dense": Case(
        "Dense 100-100-100",
        {
            "skhouse": partial(fit_wrapper, "skhouse", "dense", **DENSE),
            "skhouse, verbose": partial(fit_wrapper, "skhouse", "dense", verbose=1, **DENSE),
            "SciKeras": partial(fit_wrapper, "SciKeras", "dense", **DENSE),
            "Keras, XLA, 32 steps a call": partial(
                fit_keras, "dense", steps_per_execution=32, **DENSE
            ),
            "Keras, XLA, 300 steps a call": partial(
                fit_keras, "dense", steps_per_execution=300, **DENSE
            ),
            "Keras, 300 steps a call": partial(
                fit_keras, "dense", steps_per_execution=300, jit_compile=False, **DENSE
            ),
            "MLPRegressor": partial(fit_mlp, **DENSE),
            "PyTorch, 1 thread": partial(fit_torch, "dense", n_threads=1, **DENSE),
            "PyTorch, 2 threads": partial(fit_torch, "dense", n_threads=2, **DENSE),
        },
    ),
    "lstm": Case(
        "LSTM 30+42",
        {
            "skhouse, build_lstm": partial(fit_wrapper, "skhouse", "build_lstm", **LSTM),
            "skhouse, stock layers": partial(fit_wrapper, "skhouse", "lstm", **LSTM),
            "SciKeras": partial(fit_wrapper, "SciKeras", "lstm", **LSTM),
            "Keras, XLA, 300 steps a call": partial(
                fit_keras, "lstm", steps_per_execution=300, **LSTM
            ),
            "PyTorch, 1 thread": partial(fit_torch, "lstm", n_threads=1, **LSTM),
            "PyTorch, 2 threads": partial(fit_torch, "lstm", n_threads=2, **LSTM),
        },
    ),
    **{
        f"own-{kind.split()[0]}": against_scikeras(f"Own model: {kind}", fit_wrapper, kind, **OWN)
        for kind in OWN_KINDS
    },
    "search": against_scikeras("Grid search, 13 fits", search),
    "small-fits": Case(
        "One of sixty small fits",
        {kind: partial(small_fits, kind) for kind in ("dense", "build_lstm")},
    ),
    "predict-one": against_scikeras("predict, 1 row", predict, 1, 101),
    "predict-many": against_scikeras("predict, 200,000 rows", predict, 200_000, 1),
    "tiny": against_scikeras("200 rows, 1 epoch", fit_wrapper, "dense", 200, epochs=1),
    "large": against_scikeras(
        "512-wide layers, batch 1,024",
        fit_wrapper,
        "dense",
        100_000,
        width=512,
        epochs=6,
        batch_size=1024,
    ),
}
