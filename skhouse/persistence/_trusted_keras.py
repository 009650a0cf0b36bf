"""The types that a saved Keras wrapper may hold. They are names, so TensorFlow is not loaded.

Callbacks that write files or use the network are left out: a later fit would run them.
"""

KERAS_BY_MODULE = {
    "skhouse.neural": "FastLSTM",
    "scikeras.utils.transformers": "ClassifierLabelEncoder RegressorTargetEncoder TargetReshaper",
    "keras.src.activations.activations": (
        "celu elu exponential gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh leaky_relu "
        "linear log_sigmoid log_softmax mish relu relu6 selu sigmoid silu soft_shrink softmax "
        "softplus softsign sparse_plus sparse_sigmoid sparsemax squareplus tanh tanh_shrink "
        "threshold"
    ),
    "keras.src.callbacks.callback": "Callback",
    "keras.src.callbacks.early_stopping": "EarlyStopping",
    "keras.src.callbacks.history": "History",
    "keras.src.callbacks.lambda_callback": "LambdaCallback",
    "keras.src.callbacks.learning_rate_scheduler": "LearningRateScheduler",
    "keras.src.callbacks.progbar_logger": "ProgbarLogger",
    "keras.src.callbacks.reduce_lr_on_plateau": "ReduceLROnPlateau",
    "keras.src.callbacks.swap_ema_weights": "SwapEMAWeights",
    "keras.src.callbacks.terminate_on_nan": "TerminateOnNaN",
    "keras.src.constraints.constraints": "Constraint MaxNorm MinMaxNorm NonNeg UnitNorm",
    "keras.src.dtype_policies.dtype_policy": "DTypePolicy",
    "keras.src.initializers.constant_initializers": "Constant Identity Ones STFT Zeros",
    "keras.src.initializers.random_initializers": (
        "GlorotNormal GlorotUniform HeNormal HeUniform LecunNormal LecunUniform Orthogonal "
        "RandomNormal RandomUniform TruncatedNormal VarianceScaling"
    ),
    "keras.src.losses.losses": (
        "BinaryCrossentropy BinaryFocalCrossentropy CTC CategoricalCrossentropy "
        "CategoricalFocalCrossentropy CategoricalGeneralizedCrossEntropy CategoricalHinge Circle "
        "CosineSimilarity Dice Hinge Huber KLDivergence LogCosh MeanAbsoluteError "
        "MeanAbsolutePercentageError MeanSquaredError MeanSquaredLogarithmicError Poisson "
        "SparseCategoricalCrossentropy SparseCategoricalFocalCrossentropy SquaredHinge Tversky "
        "binary_crossentropy binary_focal_crossentropy categorical_crossentropy "
        "categorical_focal_crossentropy categorical_generalized_cross_entropy categorical_hinge "
        "circle cosine_similarity ctc dice hinge huber kl_divergence log_cosh mean_absolute_error "
        "mean_absolute_percentage_error mean_squared_error mean_squared_logarithmic_error poisson "
        "sparse_categorical_crossentropy sparse_categorical_focal_crossentropy squared_hinge "
        "tversky"
    ),
    "keras.src.metrics.accuracy_metrics": (
        "Accuracy BinaryAccuracy CategoricalAccuracy SparseCategoricalAccuracy "
        "SparseTopKCategoricalAccuracy TopKCategoricalAccuracy binary_accuracy "
        "categorical_accuracy sparse_categorical_accuracy sparse_top_k_categorical_accuracy "
        "top_k_categorical_accuracy"
    ),
    "keras.src.metrics.confusion_metrics": (
        "AUC FalseNegatives FalsePositives Precision PrecisionAtRecall Recall RecallAtPrecision "
        "SensitivityAtSpecificity SpecificityAtSensitivity TrueNegatives TruePositives"
    ),
    "keras.src.metrics.correlation_metrics": (
        "ConcordanceCorrelation PearsonCorrelation concordance_correlation pearson_correlation"
    ),
    "keras.src.metrics.f_score_metrics": "F1Score FBetaScore",
    "keras.src.metrics.hinge_metrics": "CategoricalHinge Hinge SquaredHinge",
    "keras.src.metrics.iou_metrics": "BinaryIoU IoU MeanIoU OneHotIoU OneHotMeanIoU",
    "keras.src.metrics.probabilistic_metrics": (
        "BinaryCrossentropy CategoricalCrossentropy KLDivergence Poisson "
        "SparseCategoricalCrossentropy"
    ),
    "keras.src.metrics.reduction_metrics": "Mean MeanMetricWrapper Sum",
    "keras.src.metrics.regression_metrics": (
        "CosineSimilarity LogCoshError MeanAbsoluteError MeanAbsolutePercentageError "
        "MeanSquaredError MeanSquaredLogarithmicError R2Score RootMeanSquaredError"
    ),
    "keras.src.ops.numpy": "greater less",
    "keras.src.optimizers.adadelta": "Adadelta",
    "keras.src.optimizers.adafactor": "Adafactor",
    "keras.src.optimizers.adagrad": "Adagrad",
    "keras.src.optimizers.adam": "Adam",
    "keras.src.optimizers.adamax": "Adamax",
    "keras.src.optimizers.adamw": "AdamW",
    "keras.src.optimizers.ftrl": "Ftrl",
    "keras.src.optimizers.lamb": "Lamb",
    "keras.src.optimizers.lion": "Lion",
    "keras.src.optimizers.loss_scale_optimizer": "LossScaleOptimizer",
    "keras.src.optimizers.muon": "Muon",
    "keras.src.optimizers.nadam": "Nadam",
    "keras.src.optimizers.rmsprop": "RMSprop",
    "keras.src.optimizers.schedule_free_adamw": "ScheduleFreeAdamW",
    "keras.src.optimizers.schedules.learning_rate_schedule": (
        "CosineDecay CosineDecayRestarts ExponentialDecay InverseTimeDecay LearningRateSchedule "
        "PiecewiseConstantDecay PolynomialDecay"
    ),
    "keras.src.optimizers.sgd": "SGD",
    "keras.src.regularizers.regularizers": "L1 L1L2 L2 OrthogonalRegularizer Regularizer",
    "keras.src.utils.progbar": "Progbar",
}
