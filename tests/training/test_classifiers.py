import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from intone.classifiers.svm import PairwiseSvm
from intone.model import Model
from intone.storage import load_model, save_model
from intone.training.dataset import dataset
from intone.training.heads import fit_head, head_scores
from intone.training.learners import fit_classifier
from intone.training.metrics import evaluation
from intone.training.papers.hybrid import viterbi
from intone.training.recipe import Learner, Recipe, Weights
from intone.training.svm import compact_quadratic, grow_tree
from intone.training.validation import HeldOut, fit_temperature, strangers
from tests.training.samples import blobs, made_up

KINDS = ["linear", "lda", "knn", "svm", "svm_tree"]
PLAIN = Recipe(weights=Weights(balance=False))


@pytest.mark.parametrize("labels", [2, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_learns_and_survives_its_folder(tmp_path, kind, labels):
    known, unseen = blobs(labels=labels), blobs(600, labels=labels, seed=1)
    recipe = Recipe(classifier=Learner(kind=kind))
    head = fit_head(known, known.variables, recipe)
    save_model(Model(name="m", labels=known.labels, emotion=head), tmp_path)
    scores = head_scores(unseen, load_model(tmp_path).emotion, recipe)
    np.testing.assert_array_equal(scores, head_scores(unseen, head, recipe))
    np.testing.assert_allclose(head.classifier.posteriors(unseen.rows).sum(axis=1), 1)
    result = evaluation(unseen, scores, "")
    assert result.uar > 90
    assert result.calibration_error < 0.15


@pytest.mark.parametrize("kind", KINDS)
def test_a_label_that_a_fold_lacks_is_never_the_result(kind):
    examples = blobs()
    recipe = Recipe(classifier=Learner(kind=kind))
    head = fit_head(examples.subset(examples.targets != 1), examples.variables, recipe)
    assert head_scores(examples, head, recipe)[:, 1].max() < 1e-3


@pytest.mark.parametrize(
    ("learner", "peer"),
    [
        (Learner(kind="knn", neighbours=7), KNeighborsClassifier(7)),
        (Learner(kind="lda", shrinkage=1e-9), LinearDiscriminantAnalysis(solver="lsqr")),
    ],
)
def test_posteriors_match_scikit_learn(learner, peer):
    known, unseen = blobs(gap=1), blobs(300, gap=1, seed=1).rows
    ours = fit_classifier(dataset(known, known.rows, PLAIN), learner)
    expected = peer.fit(known.rows, known.targets).predict_proba(unseen)
    np.testing.assert_allclose(ours.posteriors(unseen), expected, atol=1e-4)


def test_a_quadratic_machine_matches_scikit_learn_also_when_compacted():
    examples = blobs(labels=2, gap=1)
    svm = SVC(kernel="poly", degree=2, gamma="auto", coef0=1).fit(examples.rows, examples.targets)
    arrays = [np.float32(each) for each in (svm.support_vectors_, svm.dual_coef_.T, svm.intercept_)]
    compact = compact_quadratic(*arrays)
    assert len(compact[0]) == 16 < len(arrays[0])
    for each in (arrays, compact):
        odds = PairwiseSvm(*each, np.array([[-1, 1]]), np.array(2)).posteriors(examples.rows)
        margins = np.log(odds[:, 1] / odds[:, 0])
        np.testing.assert_allclose(margins, svm.decision_function(examples.rows), atol=1e-3)


def test_the_tree_parts_confused_labels_last():
    confusion = np.array([[6, 0, 4, 0], [0, 8, 0, 2], [4, 0, 6, 0], [0, 2, 0, 8]]) / 10
    forks = [
        {frozenset(np.flatnonzero(f == side)) for side in (1, -1)} for f in grow_tree(confusion)
    ]
    assert forks[0] == {frozenset({0, 2}), frozenset({1, 3})}
    assert forks[-1] == {frozenset({0}), frozenset({2})}


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    honest = rng.dirichlet([1, 1, 1], 3000)
    examples = made_up(honest, [rng.choice(3, p=row) for row in honest])
    sharpened = honest**3 / (honest**3).sum(axis=1, keepdims=True)
    assert fit_temperature(examples, sharpened, PLAIN) == pytest.approx(3, rel=0.1)


def test_a_clip_with_no_result_counts_as_wrong():
    scores = np.array([[0.9, 0.1], [0.8, 0.2], [np.nan, np.nan], [0.3, 0.7]])
    result = evaluation(made_up(scores, [0, 1, 1, 1]), scores, "")
    assert (result.accuracy, result.uar) == (50, 66.67)
    assert (result.confusion, result.no_result) == ([[1, 0], [1, 1]], [0, 1])
    assert result.f_measure == {"label0": 66.67, "label1": 50}


def test_viterbi_never_goes_back():
    liked = np.eye(3)[[0, 1, 0, 1, 1, 2]]
    score, path = viterbi(liked)
    assert (score, path[0], path[3:].tolist()) == (5, 0, [1, 1, 2])
    assert (np.diff(path) >= 0).all()


def test_speakers_that_the_encoder_has_heard_are_not_scored_as_unseen():
    examples = blobs()
    held_out = HeldOut("unseen speakers", examples.rows, examples.rows)
    kept, scores = strangers(examples, held_out, {"s0", "s1", "s2", "s3"})
    assert {clip.speaker for clip in kept.clips} == {"s4", "s5"}
    np.testing.assert_array_equal(scores.emotion, kept.rows)
    everyone = {clip.speaker for clip in examples.clips}
    assert "optimistic" in strangers(examples, held_out, everyone)[1].protocol
