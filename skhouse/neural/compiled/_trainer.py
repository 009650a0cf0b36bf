"""The epoch loop: ``keras.Model.fit``'s updates, logs and callbacks, on compiled passes."""

import random
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import keras
import numpy as np
from keras import tree

from skhouse.neural.compiled import _passes
from skhouse.neural.compiled._compilation import NotCompilable
from skhouse.neural.compiled._fit_plan import FitPlan, plan_fit, require_compilable
from skhouse.neural.compiled._passes import Pass
from skhouse.neural.compiled._seeding import seeded

_SECONDS_BETWEEN_REPORTS = 0.5


@dataclass
class Outcome:
    """The history of a fit, which trainer ran it, and why."""

    history: dict[str, list[Any]]
    trainer: str
    reason: str


def train(model: Any, x: Any, y: Any, seed: int | None, **arguments: Any) -> Outcome:
    """Do what ``model.fit(x, y, **arguments)`` does, compiled if that can be done faithfully."""
    try:
        plan = plan_fit(x, y, **arguments)
        require_compilable(model, "train", plan.callbacks)
        with seeded(seed):
            training, validation = _prepare(model, plan)
            # Without a seed, follow the global one, so that keras.utils.set_random_seed works.
            entropy = random.getrandbits(31) if seed is None else seed
        for prepared in filter(None, (training, validation)):
            prepared.wait_for_compilation()
    except NotCompilable as refusal:
        reason = str(refusal)
    else:
        history = _run_epochs(model, plan, training, validation, entropy)
        return Outcome(history, "compiled", f"the training step runs {training.description}")
    with seeded(seed):
        return Outcome(model.fit(x=x, y=y, **arguments).history, "keras", reason)


def _prepare(model: Any, plan: FitPlan) -> tuple[Pass, Pass | None]:
    # The choice changes rounding, so it never depends on what happens to be cached.
    def is_worth_a_loop(data: Any, batch_size: int, n_epochs: int) -> bool:
        n_steps = len(tree.flatten(data)[0]) // batch_size * n_epochs
        return n_steps >= _passes.MIN_STEPS_FOR_LOOP

    if model.built and hasattr(model.optimizer, "build") and not model.optimizer.built:
        model.optimizer.build(model.trainable_variables)
    # Earlier epochs count, so that a long run of partial_fit calls is compiled too.
    n_epochs = plan.epochs.stop
    looped = is_worth_a_loop(plan.train, plan.batch_size, n_epochs)
    training = Pass(model, "train", plan.train, plan.batch_size, looped)
    if plan.validation is None:
        return training, None
    looped = is_worth_a_loop(plan.validation, plan.validation_batch_size, n_epochs)
    return training, Pass(model, "test", plan.validation, plan.validation_batch_size, looped)


def _run_epochs(
    model: Any, plan: FitPlan, training: Pass, validation: Pass | None, entropy: int
) -> dict[str, list[Any]]:
    callbacks = keras.callbacks.CallbackList(
        plan.callbacks,
        add_history=True,
        add_progbar=plan.verbose != 0,
        verbose=plan.verbose,
        epochs=plan.epochs.stop,
        steps=training.n_batches,
        model=model,
    )
    model.stop_training = False
    traced_for, logs = model.train_function, None
    callbacks.on_train_begin()
    # BackupAndRestore moves the first epoch.
    for epoch in range(model._initial_epoch or plan.epochs.start, plan.epochs.stop):
        model.reset_metrics()
        callbacks.on_epoch_begin(epoch)
        if model.train_function is not traced_for:  # A callback has compiled the model again.
            with seeded(None):
                training, validation = _prepare(model, plan)
            traced_for = model.train_function
        if plan.shuffle:
            order = np.random.default_rng([entropy, epoch]).permutation(training.n_rows)
        else:
            order = np.arange(training.n_rows)
        logs = _train_epoch(model, training, order, callbacks)
        if validation is not None and plan.validates_after(epoch):
            logs |= _validate(model, validation, callbacks)
        callbacks.on_epoch_end(epoch, logs)
        if model.stop_training:
            break
    if isinstance(model.optimizer, keras.optimizers.Optimizer) and plan.epochs.stop > 0:
        model.optimizer.finalize_variable_values(model.trainable_weights)
    callbacks.on_train_end(logs)
    return model.history.history


def _train_epoch(model: Any, training: Pass, order: np.ndarray, callbacks: Any) -> dict[str, Any]:
    last_report = perf_counter()
    for n_done in training.run(order):
        if perf_counter() - last_report > _SECONDS_BETWEEN_REPORTS and n_done < training.n_batches:
            _report(callbacks, n_done, training.logs())
            last_report = perf_counter()
        if model.stop_training:
            return training.logs()
    logs = training.logs()
    _report(callbacks, training.n_batches, logs)
    return logs


def _report(callbacks: Any, n_done: int, logs: dict[str, Any]) -> None:
    # Each is called directly, as the list would hand the call to a new thread.
    for callback in callbacks.callbacks:
        callback.on_train_batch_end(n_done - 1, logs)


def _validate(model: Any, validation: Pass, callbacks: Any) -> dict[str, Any]:
    callbacks.on_test_begin()
    model.reset_metrics()
    for _ in validation.run(np.arange(validation.n_rows)):
        pass
    logs = validation.logs()
    callbacks.on_test_end(logs)
    return {f"val_{name}": value for name, value in logs.items()}
