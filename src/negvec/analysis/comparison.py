"""Training one corpus under several settings."""

import functools
import itertools
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from statistics import fmean, median, stdev
from typing import Any, NamedTuple

from negvec import files
from negvec.analysis import recommendation
from negvec.corpus import Reading
from negvec.errors import SettingError
from negvec.messages import say, silenced
from negvec.model import Model, Source, train
from negvec.settings import UNUSED, Rule, Settings
from negvec.sources.structured import Structured, defaults_of
from negvec.vectors import questions
from negvec.vectors.evaluation import evaluate_all, mean_score

_Scores = tuple[dict[str, float | None], float | None]  # each, and their summary


class Trial(NamedTuple):
    """One choice of the varied settings. Times are medians over the seeds, and the rest means."""

    values: dict[str, Any]
    keys: int
    seconds: float  # of training, without reading or compiling
    nanoseconds_per_pair: float
    rows_per_pair: float  # the output rows that a true pair touches: K + 1, a path, or all
    scores_per_pair: float  # the dot products for those, which are fewer where pairs share them
    loss: float  # in the last epoch; comparable only within one objective and K
    scores: dict[str, float | None]  # by test set, or by measure of a holdout
    mean_score: float | None  # of the test sets, or else the hit rate
    deviation: float | None  # of the mean score, from seed to seed


def compare(
    source: Source,
    vary: Mapping[str, Iterable[Any]],
    *,
    evaluate: files.PathLike | Iterable[files.PathLike] = (),
    holdout: bool = False,
    include_seen: bool = False,
    seeds: int = 1,
    quiet: bool = False,
    **settings: Any,
) -> list[Trial]:
    """Read the source once, and train it with every combination of the values in `vary`.

    evaluate: test sets, or folders of them.
    holdout, include_seen: score `Events` as `negvec.holdout` does.
    seeds: how many runs to make of each.
    settings: those of `train`, for all the runs.
    """
    from negvec.sources.reading import read

    seeds = Rule(int, 1, 1000, "").check("seeds", seeds)
    plans = _plans(vary, settings, defaults_of(source))
    sets = files.expand(evaluate)
    for path in sets:  # so that a bad one is refused before training
        questions.read(path)

    @functools.cache
    def reading(min_count: int, max_vocab: int | None) -> tuple[Reading, list[Any]]:
        limited = replace(plans[0][1], min_count=min_count, max_vocab=max_vocab)
        if holdout:
            return recommendation.split(source, limited, None)
        least = min(plan.min_count for _, plan in plans)
        if isinstance(source, Structured) or (min_count, max_vocab) == (least, None):
            return read(source, limited), []
        whole = reading(least, None)[0]
        return whole._replace(corpus=whole.corpus.commonest(min_count, max_vocab)), []

    def score(cases: list[Any], model: Model) -> _Scores:
        found = {str(path): s.value for path, s in evaluate_all(model.vectors, sets).items()}
        mean = mean_score(found.values())
        if cases:
            recall = recommendation.recall(model, cases, source, include_seen)
            found |= dict(zip(recall._fields[:4], recall, strict=False))
            mean = mean if sets else recall.hit_rate
        return found, mean

    trials = []
    with silenced(quiet):
        for values, plan in plans:
            part, cases = reading(plan.min_count, plan.max_vocab)
            say(f"Training with {' '.join(f'{name}={value}' for name, value in values.items())}")
            trials.append(_try(values, part, plan, seeds, functools.partial(score, cases)))
    return trials


def _try(
    values: dict[str, Any],
    source: Reading,
    plan: Settings,
    seeds: int,
    score: Callable[[Model], _Scores],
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
            scores.append(score(model))
    pacing = plan_pacing(replace(source.corpus, vocabulary=model.vocabulary), model.settings)
    means = [mean for _, mean in scores if mean is not None]
    return Trial(
        values,
        keys=len(model.vectors),
        seconds=median(seconds),
        nanoseconds_per_pair=1e9 * median(seconds) / sum(epoch.pairs for epoch in model.history),
        rows_per_pair=pacing.rows_per_pair,
        scores_per_pair=pacing.scores_per_pair,
        loss=fmean(losses),
        scores={name: mean_score(found[name] for found, _ in scores) for name in scores[0][0]},
        mean_score=mean_score(means),
        deviation=stdev(means) if len(means) > 1 else None,
    )


def _plans(
    vary: Mapping[str, Iterable[Any]], fixed: dict[str, Any], defaults: dict[str, Any]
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
        plans.append((values, Settings.named(defaults | kept | values)))
    return plans
