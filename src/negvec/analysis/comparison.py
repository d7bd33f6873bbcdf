"""Training one corpus under several settings."""

import itertools
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any, NamedTuple

from negvec import files, vectors
from negvec.corpus import Reading
from negvec.errors import SettingError
from negvec.messages import say, silenced
from negvec.model import Source, train
from negvec.settings import UNUSED, Rule, Settings
from negvec.vectors import questions
from negvec.vectors.evaluation import mean_score


class Trial(NamedTuple):
    """One choice of the varied settings. Times are medians over the seeds, and the rest means."""

    values: dict[str, Any]
    keys: int
    seconds: float  # of training, without reading or compiling
    nanoseconds_per_pair: float
    rows_per_pair: float  # the output rows that a true pair's loss involves
    loss: float  # in the last epoch; comparable only within one objective and K
    scores: dict[str, float | None]  # by test set
    mean_score: float | None
    deviation: float | None  # of the mean score, from seed to seed


def compare(
    source: Source,
    vary: Mapping[str, Iterable[Any]],
    *,
    evaluate: files.PathLike | Iterable[files.PathLike] = (),
    seeds: int = 1,
    quiet: bool = False,
    **settings: Any,
) -> list[Trial]:
    """Read the source once, and train it with every combination of the values in `vary`.

    evaluate: test sets, or folders of them.
    seeds: how many runs to make of each.
    settings: those of `train`, for all the runs.
    """
    from negvec.sources.reading import read

    seeds = Rule(int, 1, 1000, "").check("seeds", seeds)
    plans = _plans(vary, settings)
    sets = files.expand([evaluate] if isinstance(evaluate, str | os.PathLike) else evaluate)
    for path in sets:  # so that a bad one is refused before training
        questions.read(path)

    trials = []
    with silenced(quiet):
        least = min(plan.min_count for _, plan in plans)
        whole = read(source, replace(plans[0][1], min_count=least, max_vocab=None))
        for values, plan in plans:
            say(f"Training with {' '.join(f'{name}={value}' for name, value in values.items())}")
            part = whole._replace(corpus=whole.corpus.commonest(plan.min_count, plan.max_vocab))
            trials.append(_try(values, part, plan, seeds, sets))
    return trials


def _try(
    values: dict[str, Any], source: Reading, plan: Settings, seeds: int, sets: list[Path]
) -> Trial:
    from negvec.training.pacing import plan_pacing

    idle = replace(plan, epochs=1, subsample=0, min_count=1, learning_rate=1e-9)
    idle = replace(idle, final_learning_rate=0)
    train([[0, 0]], quiet=True, **vars(idle))  # so that compiling is not timed
    seconds, losses, scores = [], [], []
    for seed in range(plan.seed, plan.seed + seeds):
        start, may_be_slow = time.perf_counter(), plan.objective == "softmax"
        model = train(source, quiet=not may_be_slow, **vars(replace(plan, seed=seed)))
        seconds.append(time.perf_counter() - start)
        losses.append(model.history[-1].loss)
        with silenced(True):
            scores.append([vectors.evaluate(model.vectors, path).value for path in sets])
    trained = replace(source.corpus, vocabulary=model.vocabulary)
    means = [mean for mean in map(mean_score, scores) if mean is not None]
    return Trial(
        values,
        keys=len(model.vectors),
        seconds=median(seconds),
        nanoseconds_per_pair=1e9 * median(seconds) / sum(epoch.pairs for epoch in model.history),
        rows_per_pair=plan_pacing(trained, model.settings).rows_per_pair,
        loss=fmean(losses),
        scores={str(path): mean_score(row) for path, *row in zip(sets, *scores, strict=True)},
        mean_score=mean_score(means),
        deviation=stdev(means) if len(means) > 1 else None,
    )


def _plans(
    vary: Mapping[str, Iterable[Any]], fixed: dict[str, Any]
) -> list[tuple[dict[str, Any], Settings]]:
    """A fixed setting holds for those of the objectives that use it."""
    named = vary.items() if isinstance(vary, Mapping) else []
    lists = {
        n: list(v) if isinstance(v, Iterable) and not isinstance(v, str) else [] for n, v in named
    }
    if not lists or not all(lists.values()):
        raise SettingError('vary must give a list of values, such as {"negative": [2, 5, 10]}.')
    for name in lists.keys() & fixed.keys():
        raise SettingError(f"{name} is both varied and fixed. Leave one out.")
    unused = [set(UNUSED.get(objective, ())) for objective in lists.get("objective", [None])]
    plans = []
    for combination in itertools.product(*lists.values()):
        values = dict(zip(lists, combination, strict=True))
        dropped = set(UNUSED.get(values.get("objective", ""), ())) - set.intersection(*unused)
        kept = {name: value for name, value in fixed.items() if name not in dropped}
        plans.append((values, Settings.named(kept | values)))
    return plans
