"""Model folders: `model.json`, `arrays.npz` and perhaps `encoder.onnx`. No pickle is read."""

import dataclasses
import hashlib
import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from intone.classifiers import KINDS
from intone.classifiers.aggregation import Aggregation
from intone.errors import ModelError
from intone.model import Head, Model

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent / "pretrained"
_DESCRIPTION, _ARRAYS, _ENCODER = "model.json", "arrays.npz", "encoder.onnx"


class _StoredHead(msgspec.Struct):
    classifier: str
    temperature: Annotated[float, msgspec.Meta(gt=0)]
    baseline_weight: float
    features: list[str]


class _Versioned(msgspec.Struct):
    format_version: int


class _Stored(_Versioned):
    name: str
    labels: Annotated[list[str], msgspec.Meta(min_length=2)]
    aggregation: Aggregation
    speech_threshold: float
    certain_from: float
    affect: dict[str, tuple[float, float]]
    about: dict[str, Any]
    sha256: dict[Literal["arrays.npz", "encoder.onnx"], str]
    heads: dict[Literal["emotion", "enrolled", "speech"], _StoredHead]


_SETTINGS = ("name", "labels", "aggregation", "speech_threshold", "certain_from", "affect", "about")


def load_model(model: str | os.PathLike[str]) -> Model:
    """Read a bundled model by its name, or any model by its folder."""
    folder = _find(model)
    try:
        return _read(folder)
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"the model in {folder} is damaged: {cause}") from error


def save_model(model: Model, folder: Path, extras: Mapping[str, bytes] | None = None) -> None:
    """Write a model and any `extras` (name: content). A failure leaves an old model whole."""
    check_destination(folder)
    files = _weights(model)
    stored = {
        "format_version": FORMAT_VERSION,
        **{name: getattr(model, name) for name in _SETTINGS},
        "sha256": {name: _digest(content) for name, content in files.items()},
        "heads": {role: _stored_head(head) for role, head in model.heads.items()},
    }
    files[_DESCRIPTION] = msgspec.json.format(msgspec.json.encode(stored), indent=1) + b"\n"
    _replace_folder(folder.resolve(), {**(extras or {}), **files})


def check_destination(folder: Path) -> None:
    """Refuse to put a model where it would take the place of something else."""
    if (folder / _DESCRIPTION).is_file() or not folder.exists():
        return
    if not folder.is_dir() or any(folder.iterdir()):
        raise ModelError(f"{folder} exists and is not a model folder; choose a new or empty one")


def fingerprint(model: Model) -> str:
    """Identifies the measurements that a speaker profile was made with."""
    head = model.enrolled or model.emotion
    parts = (model.encoder or b"", head.centre.tobytes(), head.scale.tobytes())
    return _digest(b"".join((*parts, *(text.encode() for text in head.features))))[:16]


def _find(model: str | os.PathLike[str]) -> Path:
    bundled = sorted(path.parent.name for path in BUNDLED.glob(f"*/{_DESCRIPTION}"))
    folder = BUNDLED / model if model in bundled else Path(model)
    if not os.path.isfile(folder / _DESCRIPTION):  # noqa: PTH113 (it never raises)
        raise ModelError(
            f"{str(model)!r} is neither a bundled model ({', '.join(bundled)}) "
            f"nor a folder that holds a {_DESCRIPTION}"
        )
    return folder


def _read(folder: Path) -> Model:
    description = (folder / _DESCRIPTION).read_bytes()
    version = msgspec.json.decode(description, type=_Versioned).format_version
    if version != FORMAT_VERSION:
        raise ModelError(
            f"the model in {folder} has format version {version}, "
            f"and this release reads version {FORMAT_VERSION}"
        )
    stored = msgspec.json.decode(description, type=_Stored)
    files: dict[str, bytes] = {name: (folder / name).read_bytes() for name in stored.sha256}
    for name, digest in stored.sha256.items():
        if _digest(files[name]) != digest:
            raise ValueError(f"{name} does not match its checksum")
    with np.load(io.BytesIO(files[_ARRAYS]), allow_pickle=False) as arrays:
        heads = {role: _read_head(role, head, arrays) for role, head in stored.heads.items()}
    return Model(
        **{name: getattr(stored, name) for name in _SETTINGS},
        emotion=heads["emotion"],
        enrolled=heads.get("enrolled"),
        speech=heads.get("speech"),
        encoder=files.get(_ENCODER),
    )


def _read_head(role: str, head: _StoredHead, arrays: Mapping[str, NDArray[Any]]) -> Head:
    prefix = f"{role}.classifier."
    fields = {name[len(prefix) :]: arrays[name] for name in arrays if name.startswith(prefix)}
    centre, scale = arrays[f"{role}.centre"], arrays[f"{role}.scale"]
    if not len(head.features) == len(centre) == len(scale):
        raise ValueError(f"the {role} features do not match their scaling")
    if head.classifier not in KINDS:
        raise ValueError(f"{head.classifier!r} is not a kind of classifier")
    return Head(
        features=head.features,
        centre=centre,
        scale=scale,
        classifier=KINDS[head.classifier](**fields),
        temperature=head.temperature,
        baseline_weight=head.baseline_weight,
    )


def _stored_head(head: Head) -> _StoredHead:
    kind = next(name for name, cls in KINDS.items() if type(head.classifier) is cls)
    return _StoredHead(kind, float(head.temperature), float(head.baseline_weight), head.features)


def _weights(model: Model) -> dict[str, bytes]:
    arrays: dict[str, Any] = {}
    for role, head in model.heads.items():
        classifier: Any = head.classifier
        arrays |= {f"{role}.centre": head.centre, f"{role}.scale": head.scale}
        for field in dataclasses.fields(classifier):
            arrays[f"{role}.classifier.{field.name}"] = getattr(classifier, field.name)
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    return {_ARRAYS: packed.getvalue()} | ({_ENCODER: model.encoder} if model.encoder else {})


def _replace_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    new, old = work / "new", work / "old"
    try:
        if folder.exists():  # whatever else the user keeps there stays
            shutil.copytree(folder, new, symlinks=True)
        new.mkdir(exist_ok=True)
        for name in (_ENCODER, *files):
            (new / name).unlink(missing_ok=True)
        for name, content in files.items():
            (new / name).write_bytes(content)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(work)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
