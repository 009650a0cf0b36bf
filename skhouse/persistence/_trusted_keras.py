"""The types that a saved Keras wrapper may hold. They are names, so TensorFlow is not loaded."""

KERAS_BY_MODULE = {
    "skhouse.neural": "FastLSTM",
    "scikeras.utils.transformers": "ClassifierLabelEncoder RegressorTargetEncoder TargetReshaper",
    "keras.src.callbacks.early_stopping": "EarlyStopping",
    "keras.src.callbacks.reduce_lr_on_plateau": "ReduceLROnPlateau",
    "keras.src.callbacks.terminate_on_nan": "TerminateOnNaN",
    "keras.src.ops.numpy": "greater less",
    "keras.src.optimizers.adam": "Adam",
    "keras.src.optimizers.adamw": "AdamW",
    "keras.src.optimizers.nadam": "Nadam",
    "keras.src.optimizers.rmsprop": "RMSprop",
    "keras.src.optimizers.sgd": "SGD",
}
