"""Feature sets: arithmetic on functionals, such as `utterance.pitch_std / segment.duration`.

An expression holds variables, brackets, `+ - * /` and the reciprocal `1 / x`. It is parsed into
a flat program for a kernel, and never run as Python. Division by zero gives 0 and every
step is clamped, so the result is always finite.
"""

import ast
from collections.abc import Sequence

import numpy as np

from intone.errors import ModelError
from intone.frames import Floats, Ints
from intone.kernels import kernel

SCOPES = ("segment", "utterance")
STANDARD_LIMIT = 6.0  # in standard deviations: one wild feature must not decide alone

_LARGEST = 1e15
_SMALLEST_DIVISOR = 1e-15
_LONGEST_TEXT = 10_000
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _RECIPROCAL = range(5)
_OPERATORS = {ast.Add: _ADD, ast.Sub: _SUBTRACT, ast.Mult: _MULTIPLY, ast.Div: _DIVIDE}


def variables_of(expressions: Sequence[str]) -> list[str]:
    """The variables that the expressions read, each once."""
    nodes = (node for text in expressions for node in ast.walk(_parse(text)))
    return list(dict.fromkeys(_name(node) for node in nodes if isinstance(node, ast.Attribute)))


class Program:
    """Computes expressions from rows whose columns are `variables`."""

    def __init__(self, expressions: Sequence[str], variables: Sequence[str]) -> None:
        self._columns = {name: column for column, name in enumerate(variables)}
        self._steps: list[tuple[int, int, int]] = []
        self._outputs = np.array([self._compile(_parse(text)) for text in expressions], np.int64)
        self._code = np.array(self._steps, np.int64).reshape(-1, 3)

    def evaluate(self, rows: Floats) -> Floats:
        """The features as they are, shape (rows, expressions)."""
        ones = np.ones(len(self._outputs), np.float32)
        return _run(rows, self._code, self._outputs, 0 * ones, ones, _LARGEST)

    def standardise(self, rows: Floats, centre: Floats, scale: Floats) -> Floats:
        """The features as a classifier sees them."""
        return _run(rows, self._code, self._outputs, centre, scale, STANDARD_LIMIT)

    def _compile(self, node: ast.expr) -> int:
        """The slot that holds the node's value: the variables come first, then each step."""
        match node:
            case ast.Attribute() if _name(node) in self._columns:
                return self._columns[_name(node)]
            case ast.BinOp(ast.Constant(1), ast.Div(), right):
                operand = self._compile(right)
                step = (_RECIPROCAL, operand, operand)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                step = (_OPERATORS[type(operator)], self._compile(left), self._compile(right))
            case _:
                raise ModelError(f"{ast.unparse(node)!r} is not a known feature or operation")
        self._steps.append(step)
        return len(self._columns) + len(self._steps) - 1


def _name(node: ast.Attribute) -> str:
    return f"{getattr(node.value, 'id', '?')}.{node.attr}"


def _parse(text: str) -> ast.expr:
    if len(text) > _LONGEST_TEXT:
        raise ModelError(f"a feature expression is longer than {_LONGEST_TEXT} characters")
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError) as error:
        raise ModelError(f"{text!r} is not a feature expression") from error


@kernel
def _run(
    rows: Floats, code: Ints, outputs: Ints, centre: Floats, scale: Floats, limit: float
) -> Floats:
    count, width = rows.shape
    features = np.empty((count, len(outputs)), np.float32)
    slots = np.empty(width + len(code))
    for row in range(count):
        for column in range(width):
            slots[column] = rows[row, column]
        for step in range(len(code)):
            operation, left, right = code[step, 0], slots[code[step, 1]], slots[code[step, 2]]
            if operation == _ADD:
                value = left + right
            elif operation == _SUBTRACT:
                value = left - right
            elif operation == _MULTIPLY:
                value = left * right
            elif abs(right) < _SMALLEST_DIVISOR:
                value = 0.0
            else:
                value = (left if operation == _DIVIDE else 1.0) / right
            slots[width + step] = min(max(value, -_LARGEST), _LARGEST)
        for feature in range(len(outputs)):
            value = (slots[outputs[feature]] - centre[feature]) / scale[feature]
            features[row, feature] = min(max(value, -limit), limit)
    return features
