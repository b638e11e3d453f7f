"""The paper's SFFS and evolution on EMO-DB, beside a plain scikit-learn wrapper loop.

The plain loop would take many minutes, so it is timed on a sample of the very feature sets that
the search tried, with the same tree, kernel and folds, and scaled up to all of them.
"""

import time

import numpy as np
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from intone.training import search
from intone.training.papers import paper_clips, paper_examples
from intone.training.papers.protocol import under
from intone.training.papers.schuller import FEATURES
from intone.training.recipe import load_recipe
from intone.training.runner import Runner
from tests.support import DATA

SAMPLED_SETS = 60


def plain_accuracy(table, sides, learner, features):
    rows, right = table.columns(features).T, np.ones(len(table.targets), bool)
    for fold in np.unique(table.folds):
        for signs in sides[:, table.targets]:
            known, unseen = (
                (signs != 0) & (table.folds != fold),
                (signs != 0) & (table.folds == fold),
            )
            svm = SVC(C=learner.c, kernel="poly", degree=learner.degree, gamma="auto", coef0=1)
            svm.fit(rows[known], signs[known])
            right[unseen] &= svm.predict(rows[unseen]) == signs[unseen]
    return right.mean()


class Recorder:
    """A wrapper that notes what it was asked."""

    def __init__(self, wrapper):
        self.wrapper, self.tried = wrapper, []

    def __call__(self, anchor, sets):
        values = self.wrapper(anchor, sets)
        self.tried += zip(sets, values, strict=True)
        return values


def main():
    recipe = under(load_recipe("evolved"), "stratified", 10)
    examples = paper_examples(paper_clips(DATA / "emodb"), FEATURES, Runner())
    table = search.search_table(examples, [], FEATURES, recipe)
    recorder = Recorder(search.wrapper_for(table, recipe))
    recorder.wrapper((), [tuple(FEATURES)])  # compiles

    started = time.process_time()
    choice = search.run_search(table, recorder, recipe, Runner())
    ours = time.process_time() - started

    tried, sides = recorder.tried, search.tree_for(table, recipe)
    sample = [tried[i] for i in np.linspace(0, len(tried) - 1, SAMPLED_SETS, dtype=int)]
    started = time.process_time()
    gaps = [plain_accuracy(table, sides, recipe.classifier, each) - value for each, value in sample]
    plain = (time.process_time() - started) / SAMPLED_SETS * len(tried)

    print(f"{len(table.targets)} utterances, {len(tried)} feature sets, 10 folds each")
    print(f"SFFS chose {len(choice.selected)} features, and evolution {len(choice.features)}")
    print(f"Intone        {ours:7.1f} s of CPU (target: under 600 s on 2 cores)")
    print(f"scikit-learn  {plain:7.1f} s, from {SAMPLED_SETS} of the same sets")
    print(f"ratio         {plain / ours:7.1f} (target: 10)")
    print(f"The two differ in accuracy by {100 * np.abs(gaps).mean():.2f} points on average")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
