"""Read a traced graph: what it computes, and whether XLA would compute the same."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import tensorflow as tf

# These only label a node, and hold names or counters that differ between equal graphs.
_LABELS = frozenset({"_class", "_gradient_op_type", "_user_specified_name", "_XlaScope"})
_CALLS_PYTHON = frozenset({"EagerPyFunc", "PyFunc", "PyFuncStateless"})
_DROPPED_BY_XLA = frozenset({"Assert", "CheckNumerics", "CheckNumericsV2", "Print", "PrintV2"})
_SEED_IGNORED_BY_XLA = frozenset(
    {
        "Multinomial",
        "ParameterizedTruncatedNormal",
        "RandomGamma",
        "RandomPoissonV2",
        "RandomShuffle",
        "RandomStandardNormal",
        "RandomUniform",
        "RandomUniformInt",
        "TruncatedNormal",
    }
)
_INDEXES_BY_TUPLE = frozenset(
    {"GatherNd", "ResourceGatherNd", "TensorScatterAdd", "TensorScatterUpdate"}
)
_INDEXES = _INDEXES_BY_TUPLE | {"GatherV2", "ResourceGather", "SparseSoftmaxCrossEntropyWithLogits"}
# Inside a loop, XLA takes a convolution's gradient in scalar code, about ten times as slowly.
_MAX_CONVOLUTION_PRODUCTS = 300_000


def fingerprint(definition: Any, inputs: Iterable[str], outputs: Iterable[str]) -> bytes:
    """A digest of a ``GraphDef``'s ops, wiring, attributes and constants, but not of its names."""
    library = {function.signature.name: function for function in definition.library.function}

    @cache
    def of_function(name: str) -> bytes:
        function = library[name]
        signature = function.signature
        ends = [function.ret[output.name] for output in signature.output_arg]
        arguments = [argument.name for argument in signature.input_arg]
        types = bytes(argument.type for argument in signature.input_arg)
        return types + of_nodes(function.node_def, arguments, ends)

    def of_attribute(value: Any) -> bytes:
        if value.HasField("func"):
            return of_function(value.func.name)
        if value.HasField("list") and value.list.func:
            return b"".join(of_function(branch.name) for branch in value.list.func)
        return value.SerializeToString(deterministic=True)

    def of_nodes(nodes: Any, arguments: list[str], ends: Iterable[str]) -> bytes:
        position = {name: i for i, name in enumerate([*arguments, *(node.name for node in nodes)])}

        def wire(source: str) -> tuple[int, str]:
            name, _, port = source.partition(":")
            return position[name], port

        digest = hashlib.sha256(repr([wire(end) for end in ends]).encode())
        for node in nodes:
            data = [wire(source) for source in node.input if source[0] != "^"]
            control = sorted(position[source[1:]] for source in node.input if source[0] == "^")
            attributes = node.attr
            values = [(k, of_attribute(attributes[k])) for k in sorted(set(attributes) - _LABELS)]
            digest.update(repr((node.op, data, control, values)).encode())
        return digest.digest()

    return of_nodes(definition.node, [], [*inputs, *outputs])


def _nested_nodes(definition: Any) -> Iterator[Any]:
    for function in definition.library.function:
        yield from function.node_def


def op_types(definition: Any) -> set[str]:
    """The types of all ops in a ``GraphDef``, those inside loops and branches included."""
    return {node.op for node in (*definition.node, *_nested_nodes(definition))}


def unfaithful_op(types: set[str]) -> str | None:
    """Why ops of these types must be left to Keras, if they must."""
    for kind, reason in (
        (_CALLS_PYTHON, "XLA lacks the op {}"),
        (_DROPPED_BY_XLA, "XLA would skip the op {}"),
        (_SEED_IGNORED_BY_XLA, "XLA would ignore the seed of the op {}"),
    ):
        if found := types & kind:
            return reason.format(min(found))
    return None


def suits_xla(graph: Any, definition: Any) -> bool:
    """Whether a step is both safe and quicker in an XLA loop than in a plain one."""
    # A lookup inside a loop or a branch is out of the reach of `indices_in_range`.
    if any(
        node.op in _INDEXES or _is_kernel_gradient(node.op) for node in _nested_nodes(definition)
    ):
        return False
    n_products = 0
    for op in graph.get_operations():
        if _is_kernel_gradient(op.type):
            kernel, gradient = op.outputs[0].shape, op.inputs[2].shape
            if not (kernel.is_fully_defined() and gradient.is_fully_defined()):
                return False
            n_products += kernel[:-1].num_elements() * gradient.num_elements()
    return n_products <= _MAX_CONVOLUTION_PRODUCTS


def _is_kernel_gradient(op_type: str) -> bool:
    return "BackpropFilter" in op_type


def _index_limit(op: Any) -> Any:
    table, indices = op.inputs[0], op.inputs[1]
    if table.dtype == tf.resource:
        shape = tf.raw_ops.VariableShape(input=table, out_type=tf.int64)
    else:
        shape = tf.shape(table, tf.int64)
    if op.type in _INDEXES_BY_TUPLE:
        return shape[: tf.shape(indices)[-1]]
    if op.type == "GatherV2":
        return shape[op.inputs[2]]
    return shape[op.get_attr("batch_dims") if op.type == "ResourceGather" else -1]


def indices_in_range(graph: Any) -> Any:
    """Add to the graph being traced the bounds checks that XLA leaves out; true if all pass."""
    passed = tf.constant(True)
    for op in graph.get_operations():
        if op.type in _INDEXES and op.inputs[1].op.type != "Const":
            indices = tf.cast(op.inputs[1], tf.int64)
            passed &= tf.reduce_all((indices >= 0) & (indices < _index_limit(op)))
    return passed


def widest_row(graph: Any) -> int:
    """The most values that any one tensor holds for each row of the batch."""
    widest = 1
    for op in graph.get_operations():
        for output in op.outputs:
            sizes = output.shape.as_list() if output.shape.rank else []
            if None in sizes:
                widest = max(widest, tf.TensorShape([n for n in sizes if n]).num_elements())
    return widest
