"""Files that a released negvec saved. Never make them again: later versions must open these."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import negvec

FORMAT_1 = Path(__file__).with_name("fixtures") / "format-1"
SETTINGS = {"dim": 4, "epochs": 4, "threads": 1, "min_count": 2, "subsample": 0}


def test_a_model_of_format_1_opens_whole():
    model = negvec.Model.load(FORMAT_1 / "model.negvec")
    assert (len(model.vectors), model.counts[:3].tolist()) == (47, [60, 27, 25])
    assert vars(model.settings).items() >= (SETTINGS | {"objective": "hierarchical"}).items()
    assert model.history[-1] == (3.158708843730153, 1919)
    inputs, outputs = model.vectors["new_york"], model.output_vectors[0]
    np.testing.assert_allclose(inputs, [0.10409488, 0.04254291, 0.1793838, 0.2533045], atol=1e-7)
    np.testing.assert_allclose(
        outputs, [-0.2934563, -0.10878724, 0.07497439, 0.04117452], atol=1e-7
    )
    # The tree, the tokenizer and the phrases
    assert model.predict("A0", 1) == [("new_york", pytest.approx(0.12706162))]
    np.testing.assert_array_equal(model.vectors.embed(["New York!"]), [inputs])
    # The rare words' hashes: this is the second time that it is seen.
    assert "seldom" in model.update([["seldom", "a0", "a1"]], quiet=True).vectors


def test_a_checkpoint_of_format_1_resumes(tmp_path, capsys):
    checkpoint = shutil.copy(FORMAT_1 / "run.checkpoint", tmp_path)
    model = negvec.train(FORMAT_1 / "corpus.txt", checkpoint=checkpoint, **SETTINGS)
    printed = capsys.readouterr().err
    assert "at 50%" in printed
    assert "Epoch 2/4" not in printed
    unbroken = negvec.train(FORMAT_1 / "corpus.txt", **SETTINGS)
    assert model.history[-1].loss == pytest.approx(unbroken.history[-1].loss, rel=0.01)
