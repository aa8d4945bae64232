"""Text, bits and files have no derivative, but a number that is read back from them would have one."""

from pathlib import PurePath

from anfer.analysis.lattice.values import Const, scalar_kind
from anfer.autodiff.dataflow.activity import Activity
from anfer.autodiff.kinds import kind_of
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Node
from anfer.ir.regions import LOOPS, within
from anfer.ir.traits import Trait


def check(activity: Activity) -> None:
    encoded: set[Node] = set()
    stores: list[Apply] = []
    for node in activity.sharing.handling:
        is_bits = node.op_name == "view" and not kind_of(node.type).inexact
        if is_bits and node.args[0] in activity and activity.sharing.group(node).written:
            raise refusal("unsupported-write", "a gradient cannot follow a write to the bits of a float", node.span)
        if Trait.WRITES_FILE in node.primitive.traits or (node.primitive.name == "print" and "file" in node.keywords):
            if activity.may_pass_on(node) or not encoded.isdisjoint(node.args):
                stores.append(node)
        elif is_bits or _is_text(node):
            if activity.may_pass_on(node) or not encoded.isdisjoint(node.args):
                encoded.add(node)
        elif encoded and not encoded.isdisjoint(node.args) and _is_useful_number(activity, node):
            raise refusal("no-gradient", "a gradient cannot pass through a number's text or bits", node.span)
    if stores:
        _check_files(activity, stores)


def _check_files(activity: Activity, stores: list[Apply]) -> None:
    nodes = list(activity.sharing.handling)
    once = set(activity.sharing.functions[0].walk()).difference(*[within(n) for n in nodes if n.primitive in LOOPS])
    position = {node: i for i, node in enumerate(nodes)}
    parses = any(_parses(node) and _is_useful_number(activity, node) for node in nodes)
    for read in nodes:
        if Trait.READS_FILE in read.primitive.traits:
            matters = activity.place(read) in activity.useful
        else:
            matters = parses and read.primitive.key == "builtins.open"
        for store in stores if matters else ():
            comes_first = {read, store} <= once and position[read] < position[store]
            if not comes_first and _may_be_one_file(read, store):
                problem = f"this may read what line {store.span.line} wrote, and a gradient cannot pass through a file"
                raise refusal("no-gradient", f"{problem}; use stop_gradient on what is written", read.span)


def _may_be_one_file(read: Apply, store: Apply) -> bool:
    """Folders and suffixes are ignored: two paths may lead to one file, and `np.save` adds a suffix."""
    place = 1 if store.primitive.name == "tofile" else 0
    paths = [read.args[0].type, store.args[place].type]
    if not read.operands or len(store.operands) <= place:
        return True
    names = [path.value for path in paths if type(path) is Const and type(path.value) is str]
    return len(names) < 2 or len({PurePath(name).name.partition(".")[0] for name in names}) == 1


def _is_text(node: Node) -> bool:
    return scalar_kind(node.type) in (str, bytes)


def _parses(node: Apply) -> bool:
    return any(_is_text(arg) and type(arg.type) is not Const for arg in node.args)


def _is_useful_number(activity: Activity, node: Node) -> bool:
    return kind_of(node.type).inexact and activity.place(node) in activity.useful
