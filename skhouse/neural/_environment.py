"""Settings that TensorFlow reads once, when it is imported. A user's own values always win."""

import os


def configure() -> None:
    # TensorFlow starts silently only with both of these.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # joblib and Dask tell each worker its share of the cores here, which TensorFlow ignores.
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", threads)
        os.environ.setdefault("TF_NUM_INTEROP_THREADS", threads)


configure()
