"""Training settings, declared once. The command line and the saved model derive from this."""

import dataclasses
import difflib
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from negvec.errors import SettingError
from negvec.machine import usable_cores


class Rule(NamedTuple):
    """What a setting accepts, and what it means."""

    kind: type
    least: float
    most: float
    help: str
    word: str | None = None  # accepted in place of a number, and stored as None

    def check(self, name: str, value: Any) -> Any:
        if self.word and value in (None, self.word):
            return None
        if type(value) is int is self.kind and self.least <= value <= self.most:  # quick, for k
            return value
        family: Any = {bool: bool, int: numbers.Integral, float: numbers.Real}[self.kind]
        right_kind = isinstance(value, family) and isinstance(value, bool) == (self.kind is bool)
        if right_kind and self.least <= value <= self.most:
            return self.kind(value)
        raise SettingError(f"{name} is {value!r}, but must be {self._range()}.")

    def _range(self) -> str:
        if self.kind is bool:
            return "True or False"
        noun = "a whole number" if self.kind is int else "a number"
        other = f", or {self.word!r}" if self.word else ""
        return f"{noun} from {self.least:,} to {self.most:,}{other}"


class Choice(NamedTuple):
    """Like a `Rule`, for a setting that is one of a few words."""

    words: tuple[str, ...]
    help: str

    def check(self, name: str, value: Any) -> Any:
        if value not in self.words:
            raise SettingError(f"{name} is {value!r}, but must be one of {', '.join(self.words)}.")
        return value


def _setting(default: Any, *rule: Any) -> Any:
    return dataclasses.field(default=default, metadata={"rule": Rule(*rule)})


def _choice(words: Iterable[str], help: str) -> Any:
    choice = Choice(tuple(words), help)
    return dataclasses.field(default=choice.words[0], metadata={"rule": choice})


# In CBOW a word moves by only its share of a window's gradient, so the rate is higher.
_LEARNING_RATES = {"skipgram": 0.025, "cbow": 0.1}
_NOISE = ("negative", "noise_power", "share_noise", "exclude_window")
# For each objective, the settings that mean nothing to it. NCE must know its noise's distribution.
UNUSED = {"negative": (), "nce": ("exclude_window",), "hierarchical": _NOISE, "softmax": _NOISE}
_ON_GPU = {"architecture": "skipgram", "objective": "negative", "share_noise": True}
_MOST_SCALED_DIM = 1024  # on a GPU or a cluster
# Where a run takes place. A resumed run may change these, and an update does not inherit them.
MACHINE = {"threads": None, "device": "cpu"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to train. A trained model's settings hold the values chosen for "auto"."""

    architecture: str = _choice(
        _LEARNING_RATES, "Predict a word's neighbors from it (skipgram), or it from their mean."
    )
    objective: str = _choice(
        UNUSED, "Negative sampling, noise-contrastive estimation, or a tree or full softmax."
    )
    dim: int = _setting(100, int, 1, 10_000, "Dimensions of a vector.")
    window: int = _setting(5, int, 1, 10_000, "Farthest distance between a pair's two words.")
    negative: int = _setting(
        None, int, 1, 1000, "Noise words per pair; auto goes by the corpus's size.", "auto"
    )
    noise_power: float = _setting(
        0.75, float, -10, 10, "Noise is drawn in proportion to count to this power."
    )
    share_noise: bool = _setting(
        True, bool, 0, 1, "Let neighboring words share noise words, which is several times faster."
    )
    exclude_window: bool = _setting(
        False, bool, 0, 1, "Do not count a noise word that is also in the window."
    )
    subsample: float = _setting(
        None, float, 0, 1, "Thin out words above this share of the corpus; 0 keeps all.", "auto"
    )
    min_count: int = _setting(5, int, 1, 10**12, "Ignore words seen fewer times than this.")
    max_vocab: int | None = _setting(
        None, int, 1, 2**31 - 1, "Keep only this many of the commonest words.", "all"
    )
    epochs: int = _setting(
        None, int, 1, 10**6, "Passes over the corpus; auto goes by the corpus's size.", "auto"
    )
    learning_rate: float = _setting(
        None, float, 1e-9, 1000, "Step size at the start; it falls in a straight line.", "auto"
    )
    final_learning_rate: float = _setting(0.0, float, 0, 1000, "Step size at the end.")
    threads: int = _setting(None, int, -1, 1024, "Threads to use; -1 also means all.", "all")
    device: str = _choice(("cpu", "cuda"), "Train on the processor, or on an NVIDIA GPU.")
    seed: int = _setting(1, int, 0, 2**63 - 1, "With one thread, a seed fixes the result.")

    def __post_init__(self) -> None:
        for name, rule in RULES.items():
            object.__setattr__(self, name, rule.check(name, getattr(self, name)))
        for name in UNUSED[self.objective]:
            if (value := getattr(self, name)) != getattr(Settings, name):
                raise SettingError(
                    f"{name}={value} makes no sense with objective={self.objective}. Leave it out."
                )
        for name, value in _ON_GPU.items() if self.device == "cuda" else ():
            if getattr(self, name) != value:
                raise SettingError(
                    f"device=cuda trains only with {name}={value}, not {getattr(self, name)}. "
                    "Leave one of the two out."
                )
        if self.device == "cuda" and self.dim > _MOST_SCALED_DIM:
            raise SettingError(
                f"dim is {self.dim}, but device=cuda takes at most {_MOST_SCALED_DIM}."
            )
        if self.threads == 0:
            raise SettingError("threads is 0, but must be at least 1, or -1 for all cores.")
        if self.threads in (None, -1):
            object.__setattr__(self, "threads", usable_cores())

    def used(self) -> dict[str, Any]:
        """Those that have a value, and mean something to the objective."""
        unused = UNUSED[self.objective]
        return {name: v for name, v in vars(self).items() if v is not None and name not in unused}

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.used().items())

    @classmethod
    def named(cls, values: dict[str, Any]) -> Self:
        """Like `Settings(**values)`, with a helpful error for a misspelled name."""
        for name in values.keys() - RULES.keys():
            close = difflib.get_close_matches(name, RULES, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(RULES)}."
            raise SettingError(f"There is no setting named {name}. {hint}")
        return cls(**values)

    def for_corpus(self, words: int, own: dict[str, Any] | None = None) -> Self:
        """Replace each "auto" by its value for a corpus of this size (see docs/training.md).

        A source may have its `own` values.
        """
        words = max(words, 1)
        effort = round(5 * (16_000_000 / words) ** 0.25)
        auto: dict[str, Any] = {
            "negative": min(max(effort, 3), 15),
            "epochs": min(max(effort, 5), 50),
            "subsample": min(max(round(10 / words, 3), 1e-3), 1),  # or a toy corpus would vanish
            "learning_rate": _LEARNING_RATES[self.architecture],
        }
        auto |= own or {}
        used = auto.keys() - UNUSED[self.objective]
        missing = {name: auto[name] for name in used if getattr(self, name) is None}
        return dataclasses.replace(self, **missing)


RULES: dict[str, Rule | Choice] = {
    field.name: field.metadata["rule"] for field in dataclasses.fields(Settings)
}
WORKERS = Rule(int, 1, 256, "In the cluster; auto is one on each machine, or 2 if local.", "auto")


def check_cluster(address: object, workers: object, settings: Settings) -> None:
    WORKERS.check("workers", workers)
    if address is None and workers is not None:
        raise SettingError("workers needs a cluster. For cores of this machine, use threads.")
    if address is not None and not (isinstance(address, str) and address):
        raise SettingError(f"cluster is {address!r:.60}, but must be local, auto or HOST:PORT.")
    if address is not None and settings.device != "cpu":
        raise SettingError("A cluster trains on processors. Give cluster or device, but not both.")
    if address is not None and settings.dim > _MOST_SCALED_DIM:
        raise SettingError(
            f"dim is {settings.dim}, but a cluster takes at most {_MOST_SCALED_DIM}."
        )
