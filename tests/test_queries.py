"""Mixes, subsets, texts and other libraries' types."""

import pickle
import sys

import numpy as np
import pandas
import pytest
from conftest import topic_sentences, train
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from test_vectors import assert_same_neighbors, with_peer

import negvec
from negvec import Vectors
from negvec.sklearn import MeanVectorizer
from negvec.sources.reading import read


@pytest.fixture(scope="module")
def both():
    matrix = np.random.default_rng(0).normal(size=(500, 12)) * np.linspace(0.1, 9, 500)[:, None]
    return with_peer([f"w{i}" for i in range(500)], matrix)


def test_queries_agree_with_gensim(both):
    ours, peer = both
    vector = ours["w7"] + 1
    assert_same_neighbors(ours.similar(vector), peer.similar_by_vector(vector))
    assert ours.similar(vector.tolist()) == ours.similar(vector)
    mix = {"w1": 0.5, "w2": 2, "w3": -1}
    assert_same_neighbors(ours.similar(mix), peer.most_similar(list(mix.items())))
    assert_same_neighbors(
        ours.analogy("w1", "w2", "w3", multiplicative=True),
        peer.most_similar_cosmul(["w2", "w3"], ["w1"]),
    )
    assert ours.similarity("w1", "w2") == pytest.approx(peer.similarity("w1", "w2"), abs=1e-6)
    for keys in np.reshape(list(ours), (-1, 5)).tolist():
        assert ours.odd_one_out(keys) == peer.doesnt_match(keys)


def test_among_is_the_full_ranking_filtered(both):
    ours, stock = both[0], [f"w{i}" for i in range(0, 600, 7)]
    for key, found in ours.similar_all(5, among=stock):
        assert_same_neighbors(found, [p for p in ours.similar(key, 500) if p[0] in stock][:5])
    assert ours.similar("w1", among=[]) == []
    with pytest.raises(negvec.UnknownKeyError):
        ours.similar("w1", among=[1, 2])


def test_a_zero_vector_is_no_ones_neighbor():
    vectors = Vectors("abz", [[1, 0], [-1, 0], [0, 0]])
    assert dict(vectors.similar_all()) == {"a": [("b", -1)], "b": [("a", -1)], "z": []}
    with pytest.raises(negvec.InputError, match="is zero"):
        vectors.similar("z")


def test_embed_tokenizes_and_joins_phrases_as_training_did(tmp_path):
    lines = [" ".join(words) + ", New York City." for words in topic_sentences(200)]
    text = negvec.Text(pandas.Series(lines), tokenizer="words", phrases=2, phrase_threshold=5)
    train(text).vectors.save(tmp_path / "vectors")
    vectors = pickle.loads(pickle.dumps(Vectors.load(tmp_path / "vectors")))
    assert "new_york_city" in vectors
    ids = read(text, negvec.Settings(min_count=1)).corpus.ids
    rows = [part[part >= 0] for part in np.split(ids, np.flatnonzero(ids < 0))][: len(lines)]
    expected = [vectors.matrix[part].mean(0) for part in rows]
    np.testing.assert_allclose(vectors.embed(lines), expected, atol=1e-6)


def test_embed_reports_texts_with_no_known_word():
    vectors = Vectors(["a", "b"], [[1, 0], [0, 3]])
    with pytest.warns(UserWarning, match=r"2 of 4 texts.*\[1, 3\]"):
        means = vectors.embed(["a b zz", "zz", ["b"], None])
    np.testing.assert_array_equal(means, [[0.5, 1.5], [0, 0], [0, 3], [0, 0]])
    np.testing.assert_array_equal(vectors.embed(["A!"], tokenizer="words"), [[1, 0]])


def test_to_gensim(both):
    assert_same_neighbors(both[0].to_gensim().most_similar("w1"), both[0].similar("w1"))


def test_to_torch(both):
    torch = pytest.importorskip("torch")
    layer = both[0].to_torch(padding=True)
    found = layer(torch.tensor([both[0].row("w5"), layer.padding_idx]))
    np.testing.assert_array_equal(found, [both[0]["w5"], np.zeros(12)])
    assert both[0].to_torch(freeze=False).weight.requires_grad


def test_a_missing_library_gives_the_install_command(both, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match="pip install torch"):
        both[0].to_torch()


def test_the_transformer_works_in_a_grid_search(model):
    texts = [" ".join(words) for words in topic_sentences(400)]
    pipeline = make_pipeline(MeanVectorizer(), LogisticRegression())
    grid = [{"meanvectorizer__dim": [16], "meanvectorizer__window": [2, 5]}]
    grid += [{"meanvectorizer__vectors": [model.vectors]}]
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    search.fit(texts, [text[0] for text in texts])
    assert list(search.cv_results_["mean_test_score"]) == [1, 1, 1]
    assert list(pickle.loads(pickle.dumps(search)).predict(["a1 a2", "c3"])) == ["a", "c"]
