"""What each kind of feature adds to the default model: python -m benchmarks.ablation

Each row is the default recipe with other features, and no gate. The last is the shipped set.
"""

import joblib
import numpy as np
from msgspec.structs import replace

from benchmarks.accuracy import FOUR, UNSEEN, best, percent, uar
from benchmarks.contestants import LABELS, TRAIN_CORPORA
from intone.storage import load_model
from intone.training import pipeline
from intone.training.cache import Cache, usual_folder
from intone.training.corpora import read_corpora, with_labels
from intone.training.extraction import extract
from intone.training.heads import fit_head, head_scores
from intone.training.materials import load_materials
from intone.training.metrics import clip_scores
from intone.training.recipe import Sounds, load_recipe
from intone.training.runner import Runner
from tests.support import DATA


def scored(examples, head, recipe):
    """Rows and scores, as the accuracy benchmark has them."""
    scores = clip_scores(examples, head_scores(examples, head, recipe))
    named = [{} if np.isnan(row[0]) else dict(zip(LABELS, row, strict=True)) for row in scores]
    return [{"label": clip.label} for clip in examples.clips], named


def main():
    sounds = Sounds(noise=(str(DATA / "noise/train"),), rooms=(str(DATA / "rooms"),))
    recipe = replace(load_recipe("default"), labels=tuple(LABELS), sounds=sounds)
    materials, runner = (
        load_materials(recipe),
        Runner(joblib.cpu_count(), cache=Cache(usual_folder())),
    )
    clips = read_corpora(DATA / corpus for corpus in TRAIN_CORPORA)
    known = pipeline.make_examples(clips, recipe, materials, runner)

    def test(corpus, labels):
        chosen = with_labels(read_corpora([DATA / corpus], "test"), labels)
        return extract(chosen, LABELS, materials.describer, runner)

    unseen = [test(corpus, FOUR) for corpus in UNSEEN]
    everyday, crema = test("speechocean762", LABELS), test("crema-d", LABELS)
    shipped = load_model("default").emotion.features
    hand_made = [name for name in known.variables if ".learned" not in name]
    learned = [name for name in shipped if name.startswith("utterance.learned") and " " not in name]
    sets = {
        "Pitch and energy functionals": hand_made,
        "Learned contours": learned,
        "Both, with no search": learned + hand_made,
        "Learned contours, and what selection and evolution add": shipped,
    }
    print("| Features | Count | Unseen corpora | Everyday neutral | CREMA-D test |")
    print("|---" * 5 + "|")
    for name, features in sets.items():
        head = fit_head(known, features, recipe)
        figures = (
            np.mean([uar(*scored(corpus, head, recipe), FOUR) for corpus in unseen]),
            percent(best(scores) == "neutral" for scores in scored(everyday, head, recipe)[1]),
            uar(*scored(crema, head, recipe)),
        )
        print(f"| {name} | {len(features)} |", " | ".join(f"{each:.1f}" for each in figures), "|")


if __name__ == "__main__":
    main()
