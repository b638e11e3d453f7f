"""What bad input raises. Each message names the cause; `code` is the name on the wire."""


class IntoneError(Exception):
    code = "error"


class AudioError(IntoneError):
    """The samples or the file are not usable audio."""

    code = "bad_audio"


class ParameterError(IntoneError):
    """An argument is out of range, or a call came at the wrong time."""

    code = "bad_parameter"


class LimitError(IntoneError):
    """The input is past a stated limit."""

    code = "too_long"


class ModelError(IntoneError):
    """A model is missing, damaged or from a newer release."""

    code = "bad_model"


class ProfileError(IntoneError):
    """A speaker profile cannot be made, is damaged, or belongs to another model."""

    code = "bad_profile"


class CorpusError(IntoneError):
    """A corpus or recipe cannot be trained or evaluated on."""

    code = "bad_corpus"
