import numpy as np
import pytest

import negvec


def topic_sentences(count=2000, topics=4, words=8, length=12, seed=0):
    """Each sentence draws its words from one topic: `a0 a3 a1 ...`, or `b2 b7 ...`."""
    random = np.random.default_rng(seed)
    return [
        [f"{'abcdefghijklmnopq'[topic]}{word}" for word in random.integers(words, size=length)]
        for topic in random.integers(topics, size=count)
    ]


def train(source, **settings):
    """Quick, quiet and repeatable, and of a size that is already compiled."""
    defaults = {"dim": 16, "epochs": 2, "negative": 5, "min_count": 1, "subsample": 0, "threads": 1}
    return negvec.train(source, quiet=True, **defaults | settings)


@pytest.fixture(scope="session")
def model():
    return train(topic_sentences())


@pytest.fixture
def text_file(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("".join(" ".join(words) + "\n" for words in topic_sentences()))
    return path
