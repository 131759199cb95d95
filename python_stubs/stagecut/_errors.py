"""What stagecut raises and warns with."""


class Error(Exception):
    """A model, an option, an artifact or a request was refused."""

    __module__ = "stagecut"


class CompilerWarning(UserWarning):
    """The model compiled, but perhaps not as intended."""

    __module__ = "stagecut"
