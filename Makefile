PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test lint default-model classic-model

serve: .venv/.installed
	$(BIN)/intone serve $(ARGS)

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[cluster,encoder,peers,dev]'
	touch $@ .venv/.installed

# The bundled models, from the corpora. Both resume after an interruption.
DATA ?= ../shared/data
SOUNDS := --noise $(DATA)/noise/train --rooms $(DATA)/rooms \
	--nonspeech $(DATA)/nonspeech/train --nonspeech '$(DATA)/noise/train/music-*'
TRAIN := $(BIN)/intone train $(addprefix $(DATA)/,crema-d emodb banglaser librispeech) \
	--labels anger,disgust,fear,happiness,neutral,sadness $(SOUNDS)

default-model: build/encoder.onnx
	$(TRAIN) --recipe default --encoder $< --out models/intone/pretrained/default

classic-model: .venv/.installed
	$(TRAIN) --recipe classic --out models/intone/pretrained/classic

# EMO-DB stays out, so that it can test the encoder.
build/encoder.onnx: | .venv/.installed-dev
	$(BIN)/intone distil $(addprefix $(DATA)/,crema-d banglaser librispeech) $(SOUNDS) --out $@
