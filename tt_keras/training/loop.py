"""A training run, from prepared data to a model folder."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import math
import pathlib
import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf
import tqdm

from tt_keras import files
from tt_keras.config import Config
from tt_keras.data.batches import BatchStream, Mixture, each_once
from tt_keras.data.folder import DataFolder
from tt_keras.errors import InputError, Stopped
from tt_keras.scoring import calibration
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder
from tt_keras.training import checkpoints, devices, fine_tuning, precision, preflight, schedule
from tt_keras.training.best import BestModel, Validated
from tt_keras.training.logs import Logs, note
from tt_keras.training.trainer import Trainer
from tt_keras.training.validation_search import Sampler

_MAX_DECODED = 2000
_MIN_CALIBRATION_EDITS = 20


def train(
    config: Config,
    data: DataFolder | Sequence[tuple[DataFolder, float]],
    model_dir: files.PathLike,
    strategy: tf.distribute.Strategy | None = None,
    init_from: ModelFolder | None = None,
) -> ModelFolder:
    """Trains until the config says stop, going on from the folder's checkpoint if it has one.

    This seeds Python, NumPy and Keras. Progress goes to standard error.

    Args:
        config: The settings.
        data: Prepared data, or several folders, each with its weight. The first one validates.
        model_dir: Where the model and its checkpoints go.
        strategy: By default, `MirroredStrategy` on all GPUs, or on the CPU if there are none.
        init_from: A model to fine-tune.

    Raises:
        Stopped: SIGTERM or SIGINT came, and a checkpoint has been written.
    """
    sources = [(data, 1.0)] if isinstance(data, DataFolder) else list(data)
    path, strategy = pathlib.Path(model_dir), strategy or devices.mirrored()
    team = devices.Team(strategy)
    # Several machines may have different processors.
    config = precision.settled(config, path, team.is_alone and devices.is_on_cpu(strategy))
    folder = preflight.model_folder(config, sources, path, init_from)
    try:
        with checkpoints.locked(folder.path) if team.is_chief else contextlib.nullcontext():
            return _Run(folder, sources, strategy, team, init_from).run()
    except tf.errors.ResourceExhaustedError:
        raise InputError("out of memory. Raise training.accumulation_steps, and resume.") from None
    except (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError) as error:
        reason = error.message.strip().splitlines()[-1][:200]
        raise InputError(f"lost a worker. Start them all again to resume. ({reason})") from None


class _Run:
    def __init__(
        self,
        folder: ModelFolder,
        sources: list[tuple[DataFolder, float]],
        strategy: tf.distribute.Strategy,
        team: devices.Team,
        init_from: ModelFolder | None,
    ) -> None:
        self._folder, self._team, self._settings = folder, team, folder.config.training
        self._checkpoints, self._base = checkpoints.Checkpoints(folder.path), init_from
        preflight.check_resumable(folder, bool(self._checkpoints.steps()))
        settings, self._copying = self._settings, folder.config.model.copy_actions
        streams = [
            BatchStream(
                data.shards("train"),
                self._copying,
                settings.batch_tokens,
                [settings.seed, number],
                settings.batch_groups,
            )
            for number, (data, _) in enumerate(sources)
        ]
        self._batches = Mixture(streams, [weight for _, weight in sources])
        self._valid_shards, self._sampler = sources[0][0].shards("valid"), Sampler(folder)
        self._valid = sources[0][0].stream("valid")
        decoded = _MAX_DECODED if settings.best_by == "f_score" else 0
        self._decoded = list(itertools.islice(sources[0][0].stream("valid"), decoded))

        keras.utils.set_random_seed(settings.seed)
        self._trainer = Trainer(folder.config, folder.vocabulary, strategy)
        order = [settings.seed, settings.batch_tokens, [(d.fingerprint, w) for d, w in sources]]
        if settings.batch_groups > 1:
            order.append(settings.batch_groups)
        self._state, scores_compare = self._resume(
            hashlib.sha256(json.dumps(order).encode()).hexdigest()[:16], init_from
        )
        self._best = BestModel(folder, self._state, team.is_chief)
        step = self._trainer.step
        if team.greatest(step, -step) != [step, -step]:
            raise InputError(
                f"{folder.path}: the workers found different checkpoints. They must share it."
            )
        if not scores_compare:
            self._best.forget()
            self._state.best, self._state.stale = None, 0
        self._logs: Logs | None = None
        if team.is_chief:
            folder.write()
            self._logs = Logs(folder, sources[0][0], step, self._sampler)
        names = ", ".join(
            name.rpartition("device:")[2] for name in strategy.extended.worker_devices
        )
        note(
            f"{self._trainer.model.count_params():,} weights, from step {step}. "
            f"{type(strategy).__name__} with {strategy.num_replicas_in_sync} replica(s), "
            f"here on {names}, in {settings.precision}"
        )
        if 2 * settings.warmup_steps > settings.steps and not settings.max_minutes:
            note("most of this run is warm-up. Lower training.warmup_steps to learn more.")

    def _resume(
        self, data: str, init_from: ModelFolder | None
    ) -> tuple[checkpoints.RunState, bool]:
        """Returns the run's state, and whether its scores compare with those to come."""
        trainer, latest = self._trainer, self._checkpoints.latest(note)
        if latest is None:
            if init_from:
                fresh = trainer.arrays(weights_only=True)
                trainer.restore(
                    fine_tuning.initial_weights(init_from, self._folder.vocabulary, fresh)
                )
            return checkpoints.RunState(data=data), False
        arrays, state = latest
        with files.located(self._folder.path / checkpoints.FOLDER):
            trainer.restore(arrays)
        if state.data != data:
            note("the data, seed or batch size has changed: the order and the best score restart")
            return dataclasses.replace(state, data=data), False
        self._batches.position = state.position
        if ModelFolder.read(self._folder.path).config.training.best_by != self._settings.best_by:
            note("training.best_by has changed, so the best score restarts")
            return state, False
        return state, True

    def run(self) -> ModelFolder:
        trainer, settings, state = self._trainer, self._settings, self._state
        clock = time.process_time if settings.clock == "cpu" else time.monotonic
        started, first, saved = clock() - state.seconds, trainer.step, trainer.step
        bar = tqdm.tqdm(None, "training", settings.steps, initial=saved, unit="step", disable=None)
        with _noted_signals() as signals, bar, contextlib.ExitStack() as stack:
            if self._logs:
                stack.callback(self._logs.close)
            while True:
                state.seconds, stop = self._team.greatest(
                    clock() - started, max(signals, default=0)
                )
                if stop or (reason := self._reason_to_end()):
                    break
                bar.set_postfix_str(f"loss {self._step():.3f}", refresh=False)
                bar.update()
                if trainer.step % settings.log_every == 0:
                    self._log_training(has_bar=not bar.disable)
                if trainer.step % settings.checkpoint_every == 0:
                    self._scheduled_checkpoint()
                    saved = trainer.step
            if saved != trainer.step:
                self._save()
            if stop:
                raise Stopped(
                    int(stop), f"stopped after step {trainer.step}. Run the same command to resume."
                )
            note(f"step {trainer.step}: {reason}")
            self._finish(is_new=trainer.step > first)
        return self._folder

    def _reason_to_end(self) -> str | None:
        settings, state = self._settings, self._state
        if self._trainer.step >= settings.steps:
            return "reached training.steps"
        if settings.max_minutes and state.seconds >= 60 * settings.max_minutes:
            return "used up training.max_minutes"
        if settings.patience and state.stale >= settings.patience:
            return f"no better than step {state.best_step} for {state.stale} validation(s)"
        return None

    def _step(self) -> float:
        batch, start = next(self._batches), time.monotonic()
        rate = schedule.learning_rate(self._folder.config, self._trainer.step, self._state.seconds)
        loss, weight, norm = self._trainer.train_step(batch, rate)
        if not math.isfinite(loss + norm):
            raise InputError(
                f"{self._folder.path}: at step {self._trainer.step + 1} the loss is {loss:g} and "
                f"the gradient's norm {norm:g}. The last good checkpoint is kept. Lower "
                "training.learning_rate_scale, or set training.clip_norm."
            )
        figures = {"steps": 1, "loss": loss * weight, "weight": weight, "gradient_norm": norm}
        figures |= {
            "learning_rate": rate,
            "pairs": len(batch["source_tokens"]),
            "seconds": time.monotonic() - start,
        }
        self._state.sums = {
            key: self._state.sums.get(key, 0) + value for key, value in figures.items()
        }
        return loss

    def _log_training(self, has_bar: bool) -> None:
        sums, self._state.sums = self._state.sums, {}
        figures = {
            "loss": sums["loss"] / max(sums["weight"], 1e-30),
            **{key: sums[key] / sums["steps"] for key in ("gradient_norm", "learning_rate")},
            "pairs_per_second": sums["pairs"] / sums["seconds"],
            "minutes": self._state.seconds / 60,
        }
        if self._logs:
            self._logs.write(self._trainer.step, "train", figures)
        if not has_bar:
            limit = self._settings.max_minutes
            note(
                f"step {self._trainer.step} of {self._settings.steps}: loss {figures['loss']:.4f}, "
                f"{figures['pairs_per_second']:,.0f} pairs/s, "
                f"{figures['minutes']:.1f}{f' of {limit:g}' if limit else ''} minutes"
            )

    def _validate(self, label: str = "") -> float | None:
        """Returns the score that `training.best_by` names, signed so that lower is better.

        The weights go to `best/` if they deserve it. With a `label`, the figures are not logged.
        """
        if not self._valid_shards:
            return None
        tokens = self._settings.batch_tokens // self._settings.batch_groups
        batches = each_once(self._valid_shards, self._copying, tokens)
        scores, step = self._trainer.validate(batches), self._trainer.step
        arrays, name = self._trainer.arrays(weights_only=True), label or f"step {step}"
        if self._decoded:
            scores["f_score"] = self._sampler.f_score(arrays, self._decoded)
        note(
            f"{name}: valid loss {scores['loss']:.4f}, "
            f"{scores['steps_right']:.1%} of steps and {scores['trees_right']:.1%} of trees right"
            + (f", F0.5 {100 * scores['f_score']:.2f}" if self._decoded else "")
        )
        if self._logs and not label:
            self._logs.write(step, "valid", scores | {"minutes": self._state.seconds / 60})
            self._logs.show_samples(step, arrays)
        best_by = self._settings.best_by
        score = float(scores[best_by] if best_by == "loss" else -scores[best_by])
        self._best.offer(Validated(name, score), arrays)
        return score

    def _scheduled_checkpoint(self) -> None:
        """Only these count for early stopping and averaging, so that a restart changes neither."""
        state, step, score = self._state, self._trainer.step, self._validate()
        if score is not None and (state.best is None or score < state.best):
            state.best, state.best_step, state.stale = score, step, 0
        elif score is not None:
            state.stale += 1
        state.scheduled = [*state.scheduled, step][-self._settings.average_last :]
        self._save()

    def _save(self) -> None:
        arrays, self._state.position = self._trainer.arrays(), self._batches.position
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise InputError(
                f"{self._folder.path}: the weights overflowed. The last checkpoint is kept."
            )
        if self._team.is_chief:
            self._checkpoints.save(self._trainer.step, arrays, self._state)
        self._write_model(self._trainer.arrays(weights_only=True))

    def _finish(self, is_new: bool) -> None:
        """Leaves the last, the averaged or the best weights at the top of the folder."""
        trainer, settings, state, step = (
            self._trainer,
            self._settings,
            self._state,
            self._trainer.step,
        )
        score = (
            self._validate("" if is_new else f"step {step}")
            if step % settings.checkpoint_every
            else None
        )
        # The other workers must not look at the folder before the chief has saved.
        self._team.greatest(0)
        steps = sorted({*state.scheduled, step} & set(self._checkpoints.steps()))
        if len(steps := steps[-settings.average_last :]) > 1:
            trainer.restore(self._checkpoints.average(steps))
            score = self._validate(f"the mean of the last {len(steps)} checkpoints")
        arrays = trainer.arrays(weights_only=True)
        if best := self._best.held:
            note(f"{self._best.folder.path} has the weights of {best.weights}")
            if settings.patience and (score is None or best.score < score):
                note(f"keeping the weights of {best.weights}")
                arrays = weights.read_arrays(self._best.folder.weights)
        if self._base and (share := settings.init_share):
            note(f"moving the weights {share:.0%} of the way back to those of {self._base.path}")
            arrays = fine_tuning.blended(self._base, self._folder.vocabulary, arrays, share)
        self._write_model(arrays)
        if settings.calibration_examples and self._folder.config.decoding.correction:
            if self._team.is_chief:
                self._calibrate(arrays)
            self._team.greatest(0)

    def _calibrate(self, arrays: Mapping[str, np.ndarray]) -> None:
        examples = list(itertools.islice(self._valid, self._settings.calibration_examples))
        edits = self._sampler.best_edits(arrays, examples) if examples else []
        if len(edits) < _MIN_CALIBRATION_EDITS:
            note(f"not calibrated: only {len(edits)} validation example(s) get an edit")
            return
        confidences, right = zip(*edits, strict=True)
        slope, offset = calibration.fit(confidences, right)
        fitted = {"decoding": {"calibration_slope": slope, "calibration_offset": offset}}
        self._folder = dataclasses.replace(self._folder, config=self._folder.config.updated(fitted))
        self._folder.write()
        note(f"calibrated on {len(edits):,} edits, of which {sum(right):,} are right")

    def _write_model(self, arrays: Mapping[str, np.ndarray]) -> None:
        if self._team.is_chief:
            self._folder.write()
            weights.write_arrays(self._folder.weights, arrays)


@contextlib.contextmanager
def _noted_signals() -> Iterator[list[int]]:
    """Lists SIGTERM and SIGINT instead of acting on them. The same signal again acts at once."""
    seen: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGTERM, signal.SIGINT] if is_main else []

    def remember(number: int, _: object) -> None:
        seen.append(number)
        signal.signal(number, before[number])

    before = {int(number): signal.signal(number, remember) for number in numbers}
    try:
        yield seen
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
