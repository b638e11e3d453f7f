from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from intone.errors import CorpusError
from intone.training.corpora import Clip, check_trainable, read_corpora
from intone.training.folds import assign_folds
from intone.training.recipe import BUNDLED, load_recipe

CLEAN = "path,speaker,label\naudio/a.wav,ann,ärger\naudio/b b.wav,bob,neutral\n"
EXPECTED = [("a.wav", "ann", "ärger"), ("b b.wav", "bob", "neutral")]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def read(path, split="train"):
    return [(clip.path.name, clip.speaker, clip.label) for clip in read_corpora([path], split)]


@pytest.fixture
def manifest(tmp_path):
    return touch(tmp_path, "audio/a.wav", "audio/b b.wav") / "manifest.csv"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", " , ").replace("/", "\\"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Drive study, week 2,\n,,\n" + CLEAN.replace("\naudio/b", "\n,,\n\naudio/b"),
        'Emotion,File Name,Speaker ID,\nÄRGER,"audio/a.wav",Ann,\nNeutral,audio/b b.wav,BOB,',
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(manifest, text, encoding):
    manifest.write_bytes(text.encode(encoding))
    assert read(manifest) == read(manifest.parent) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("a.wav", "gone.wav"), "line 2: there is no file 'audio/gone.wav'"),
        (CLEAN.replace("neutral", ""), "line 3: 'audio/b b.wav' has no label"),
        (CLEAN.replace("bob", ""), "line 3: 'audio/b b.wav' has no speaker"),
        (CLEAN.replace("bob", "bob,jr"), "line 3: more cells than the header"),
        (CLEAN.replace("ann", '"ann'), "a quote left open"),
        (CLEAN.replace("speaker", "Label"), "two columns called 'label'"),
        (CLEAN.replace("label", "mood"), "not a CSV file with the columns path and label"),
        (CLEAN + "audio/../audio/a.wav,ann,joy\n", "listed more than once"),
        ("path,label\n", "holds no recordings"),
    ],
)
def test_a_fault_in_a_manifest_is_named(manifest, text, message):
    manifest.write_text(text, encoding="utf-8")
    with pytest.raises(CorpusError, match=message):
        read(manifest)


@given(st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5), min_size=1))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, label):
    manifest = touch(tmp_path_factory.mktemp("corpus"), "a.wav") / "manifest.csv"
    manifest.write_text(f"path,speaker,label\na.wav,Jörg,{label}\n", encoding="utf-8")
    assert read(manifest) == [("a.wav", "jörg", label)]


def test_rows_marked_test_are_not_for_training(manifest):
    manifest.write_text("path,label,Split\naudio/a.wav,x,TEST\naudio/b b.wav,y,\n")
    assert [read(manifest, split) for split in ("train", "test")] == [
        [("b b.wav", "", "y")],
        [("a.wav", "", "x")],
    ]
    assert len(read(manifest, "all")) == 2


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            ["Confusion/day 1/a.WAV", "calm/b.mp3", "calm/._b.mp3", "calm/notes.txt"],
            [("a.WAV", "", "confusion"), ("b.mp3", "", "calm")],
        ),
        (
            ["wav/03a01Fa.wav", "wav/16b10Lb.wav", "silb/03a01Fa.silb"],
            [("03a01Fa.wav", "emodb-03", "happiness"), ("16b10Lb.wav", "emodb-16", "boredom")],
        ),
        (
            ["AudioMP3/1001_DFA_ANG_XX.mp3", "AudioWAV/1001_DFA_ANG_XX.wav"],
            [("1001_DFA_ANG_XX.wav", "crema-d-1001", "anger")],
        ),
        (
            ["Actor_12/03-01-06-01-02-01-12.wav", "again/Actor_12/03-01-06-01-02-01-12.wav"],
            [("03-01-06-01-02-01-12.wav", "ravdess-12", "fear")],
        ),
        (
            ["aroused/03a01Fa.wav", "quiet/16b10Lb.wav"],
            [("03a01Fa.wav", "emodb-03", "aroused"), ("16b10Lb.wav", "emodb-16", "quiet")],
        ),
    ],
)
def test_folders_give_labels_and_speakers(tmp_path, files, expected):
    assert read(touch(tmp_path, *files)) == expected


@pytest.mark.parametrize("stray", ["loose.wav", "test/anger/a.wav"])
def test_a_file_in_no_label_folder_is_named(tmp_path, stray):
    with pytest.raises(CorpusError, match=stray):
        read(touch(tmp_path, "anger/b.wav", stray))


def test_a_rare_label_is_named():
    clip = Clip(path=Path("a.wav"), label="anger", corpus="c")
    with pytest.raises(CorpusError, match="'joy' has 2"):
        check_trainable([clip] * 9 + [replace(clip, label="joy")] * 2, ["anger", "joy"])


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 2)), min_size=2), st.integers(2, 9))
def test_folds_keep_speakers_and_copies_together_and_labels_spread(people, count):
    clips = [
        Clip(path=Path(str(i)), label=str(label), corpus="c", speaker=str(speaker), copy=copy)
        for i, (speaker, label) in enumerate(people)
        for copy in range(2)
    ]
    speakers = {clip.speaker for clip in clips}
    folds = assign_folds(clips, count, "speakers", 0)
    if len(speakers) > 1:
        assert len({(c.speaker, f) for c, f in zip(clips, folds, strict=True)}) == len(speakers)
        assert set(folds) == set(range(min(count, len(speakers))))
    folds = assign_folds(clips, count, "stratified", 0)
    assert (folds[::2] == folds[1::2]).all()
    sizes = Counter((label, fold) for (_, label), fold in zip(people, folds[::2], strict=True))
    for label in range(3):
        shares = [sizes[label, fold] for fold in range(count)]
        assert max(shares) - min(shares) <= 1


@pytest.mark.parametrize("path", sorted(BUNDLED.glob("*.toml")), ids=lambda path: path.stem)
def test_bundled_recipes_load_and_take_any_labels(path):
    recipe = load_recipe(path.stem)
    assert (recipe.name, recipe.labels) == (path.stem, ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[clasifier]", "unknown field `clasifier`"),
        ("[classifier]\nc = -1", r"classifier\.c"),
        ("seed = ", "not valid"),
    ],
)
def test_a_fault_in_a_recipe_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(CorpusError, match=message):
        load_recipe(tmp_path / "mine.toml")
