"""`argparse`: what `parse_args` gives for the command line that the analysis has in mind.

That is the empty one, one with a single option, or any at all. Only `check` chooses another than the last.
"""

# mypy: allow-untyped-defs, allow-untyped-calls
import types
from typing import Any

from anfer import kit

argparse = kit.Library("argparse")
SUPPRESS = "==SUPPRESS=="
argparse.members.update(SUPPRESS=SUPPRESS, OPTIONAL="?", ZERO_OR_MORE="*", ONE_OR_MORE="+", REMAINDER="...")

_ABSENT, _ANY = "==ABSENT==", "==ANY=="  # an option is not on the command line, or may be there with any value
_STORES_CONSTANT = ("store_true", "store_false", "store_const")
_ACTIONS = ("store", "append", "append_const", "extend", "count", "toggle", *_STORES_CONSTANT)


def _class_named(name: kit.Value) -> type | None:
    return {"int": int, "float": float, "str": str}.get(getattr(name, "value", ""))


@kit.intrinsic
def _setting(
    context: kit.RuleContext, dest: kit.Const, flag: kit.Const, values: kit.Value, kind: kit.Value
) -> kit.Value:
    """The value that the command line gives an option, or one of the marks."""
    line, listed = kit.command_line(context), context.load(values)
    declared = tuple(part for part in listed.parts if type(part) is kit.Const)
    given = line.value_of(kit.Option(dest.value, flag.value, declared, _class_named(kind)))
    return kit.Const(_ANY) if line.settings is None else given or kit.Const(_ABSENT)


@kit.intrinsic
def _gives_options(context: kit.RuleContext) -> kit.Value:
    return kit.Const(any(option.flag for option, _ in kit.command_line(context).settings or ()))


@kit.intrinsic
def _is_unknown(context: kit.RuleContext, value: kit.Value) -> kit.Value:
    return kit.Const(value is kit.ANY)


@kit.intrinsic
def _some(context: kit.RuleContext, kind: kit.Const) -> kit.Value:
    return {"str": kit.STR, "int": kit.INT, "bool": kit.BOOL}[kind.value]


@argparse.code()
class BooleanOptionalAction:
    pass


@argparse.code()
@kit.extensible
class Action:
    def __init__(
        self,
        option_strings,
        dest,
        nargs=None,
        const=None,
        default=None,
        type=None,
        choices=None,
        required=False,
        help=None,
        metavar=None,
    ):
        self.option_strings, self.dest, self.nargs, self.const = option_strings, dest, nargs, const
        self.default, self.type, self.choices, self.required = default, type, choices, required
        self.help, self.metavar = help, metavar


class _Argument:
    """`action` is the name of a standard one, or an object of the user's class."""

    def __init__(self, flag, dest, action, nargs, const, default, convert, choices, required):
        self._flag, self._dest, self._action, self._nargs, self._const = flag, dest, action, nargs, const
        self._default, self._convert, self._choices, self._required = default, convert, choices, required

    def _setting(self):
        """A mark, or the one value that the command line gives it."""
        if isinstance(self._action, Action):
            return _ANY if self._required else _setting(self._dest, self._flag, [], None)
        is_single = self._action == "store" and self._nargs in (None, "?")
        if self._action == "toggle":
            values = [not _is_true(self._default is True)]
        elif self._action in _STORES_CONSTANT:
            values = [self._const]
        else:
            is_listed = is_single and _is_true(isinstance(self._choices, (list, tuple)))
            values = [choice for choice in self._choices if not _is_true(choice == self._default)] if is_listed else []
        setting = _setting(self._dest, self._flag, values, self._kind() if is_single else None)
        # Whoever gives one option may well give, to go with it, a list or a value that has no default.
        goes_along = self._action == "store" and (_is_true(self._default is None) or not is_single)
        return _ANY if setting == _ABSENT and (self._required or (goes_along and _gives_options())) else setting

    def _kind(self):
        if _is_unknown(convert := self._convert):
            return None
        return "int" if convert is int else "float" if convert is float else "str" if convert in (None, str) else None

    def _left_out(self):
        if not self._flag and self._nargs == "*" and self._default is None:
            return []
        is_converted = isinstance(self._default, str) and (self._flag or self._nargs == "?")
        return self._convert(self._default) if is_converted and self._convert is not None else self._default

    def _given(self):
        """With any value."""
        if self._action in _STORES_CONSTANT:
            return self._const
        if self._action in ("toggle", "count"):
            return _some("bool") if self._action == "toggle" else _some("int")
        if self._action == "store":
            return self._values()
        items = [] if self._default is None or self._default == SUPPRESS else list(self._default)
        while _some("bool"):
            items.append(self._const if self._action == "append_const" else self._values())
        return kit.unknown(items) if self._action == "extend" else items

    def _values(self):
        if self._nargs is None:
            return self._value()
        if self._nargs == "?":
            if not self._flag or _some("bool"):
                return self._value()
            return self._value() if isinstance(self._const, str) else self._const
        return [self._value() for _ in range(self._nargs if isinstance(self._nargs, int) else _some("int"))]

    def _value(self):
        return _some("str") if self._convert is None else self._convert(_some("str"))


class _Group:
    def __init__(self, parser, is_required):
        self._parser, self._is_required = parser, is_required

    def add_argument(self, *names, **options):
        if self._is_required:  # one of its members is given, so the defaults are no command line
            self._parser._has_defaults = False
        return self._parser.add_argument(*names, **options)

    def add_mutually_exclusive_group(self, required=False):
        return _Group(self._parser, required)

    def set_defaults(self, **defaults):
        self._parser.set_defaults(**defaults)


class _Commands:
    def __init__(self, dest):
        self._dest, self._parsers = dest, {}

    def add_parser(self, name, aliases=(), help=None, deprecated=False, **options):
        self._parsers[name] = parser = ArgumentParser(**options)
        return parser


@argparse.code()
class ArgumentParser:
    def __init__(self, prog=None, usage=None, description=None, parents=(), argument_default=None, **options):
        self._arguments, self._defaults, self._commands, self._default = [], {}, None, argument_default
        self._has_defaults = True
        self._is_known = options.get("prefix_chars", "-") == "-" and options.get("conflict_handler") != "resolve"
        for parent in parents:
            self._arguments += parent._arguments
            self._defaults.update(parent._defaults)
            self._has_defaults = self._has_defaults and parent._has_defaults
            self._is_known = self._is_known and parent._is_known and parent._commands is None

    def add_argument(self, *names, action="store", nargs=None, dest=None, required=False, **options):
        action = "toggle" if action is BooleanOptionalAction else action
        is_own = _is_true(isinstance(action, type) and issubclass(action, Action))
        is_standard = not is_own and kit.is_constant(action) and action in (*_ACTIONS, "help", "version")
        if not (kit.is_constant((names, nargs, dest, required)) and (is_own or is_standard)):
            self._is_known = False
            return kit.unknown(action, options)
        if is_standard and action in ("help", "version"):
            return kit.unknown()
        flag = ""
        for name in names:  # the first long one, or else the first
            if name.startswith("-") and (not flag or (name.startswith("--") and not flag.startswith("--"))):
                flag = name
        dest = (dest or flag.lstrip("-").replace("-", "_")) if flag else names[0] if names else dest
        if is_own:
            return self._add_own(action, names, flag, dest, nargs, required, options)
        default = {"store_true": False, "store_false": True}.get(action) if self._default is None else self._default
        default = options.get("default", self._defaults.get(dest, default))
        const = {"store_true": True, "store_false": False}.get(action, options.get("const"))
        required = required if flag else nargs not in ("?", "*")
        convert, choices = options.get("type"), options.get("choices")
        argument = _Argument(flag, dest, action, nargs, const, default, convert, choices, required)
        self._arguments.append(argument)
        return argument

    def _add_own(self, cls, names, flag, dest, nargs, required, options):
        """An action of the user's runs only if its option is given. A positional one always does."""
        if "default" not in options and (dest in self._defaults or self._default is not None):
            options["default"] = self._defaults.get(dest, self._default)
        given = {**({} if nargs is None else {"nargs": nargs}), **({"required": required} if required else {})}
        own: Any = cls(option_strings=list(names), dest=dest, **given, **options) if flag else None
        if not (_is_true(isinstance(own, Action)) and kit.is_constant((own.dest, own.required))):
            self._is_known = False
            return kit.unknown(cls, own, options)
        self._arguments.append(_Argument(flag, own.dest, own, None, None, own.default, own.type, None, own.required))
        return own

    def add_argument_group(self, title=None, description=None):
        return _Group(self, False)

    def add_mutually_exclusive_group(self, required=False):
        return _Group(self, required)

    def add_subparsers(self, dest=SUPPRESS, **options):
        self._is_known = self._is_known and "action" not in options and "parser_class" not in options
        self._commands = _Commands(dest)
        return self._commands

    def set_defaults(self, **defaults):
        self._defaults.update(defaults)
        for argument in self._arguments:
            if argument._dest in defaults:
                argument._default = defaults[argument._dest]

    def print_help(self, file=None):
        kit.unknown(file)

    def error(self, message):
        raise SystemExit(2)

    def exit(self, status=0, message=None):
        raise SystemExit(status)

    def parse_args(self, args=None, namespace=None):
        # A list that the code has made is no command line. One that is unknown comes from `sys.argv`.
        is_chosen = _is_unknown(args) or _is_true(args is None) or _is_true(len(args or ()) == 0)
        values = self._parse(is_chosen) if namespace is None else None
        return kit.unknown(self, namespace) if values is None else types.SimpleNamespace(**values)

    def parse_known_args(self, args=None, namespace=None):
        return self.parse_args(args, namespace), kit.unknown()

    def _parse(self, is_chosen):
        """The values by name, or None if not even the names are known."""
        if not (kit.is_constant(len(self._arguments)) and _is_true(self._is_known)):
            return None
        values = {}
        for argument in self._arguments:
            if argument._dest not in values and not _is_suppressed(argument._default):
                values[argument._dest] = argument._left_out()
        for dest, default in self._defaults.items():
            if dest not in values:
                values[dest] = default
        for argument in self._arguments:
            setting = argument._setting() if is_chosen and self._has_defaults else _ANY
            if setting != _ABSENT and isinstance(argument._action, Action):  # it may set any attribute
                return None
            if setting == _ANY and argument._required:
                values[argument._dest] = argument._given()
            elif setting == _ANY and argument._dest not in values:
                return None
            elif setting == _ANY:
                values[argument._dest] = argument._given() if _some("bool") else values[argument._dest]
            elif setting != _ABSENT:
                values[argument._dest] = setting
        return values if self._commands is None else self._with_command(self._commands, values, is_chosen)

    def _with_command(self, commands, values, is_chosen):
        """The first command stands for a default, since a script that has commands is run with one."""
        dest, parsers = commands._dest, commands._parsers
        names = list(parsers)
        if not (is_chosen and kit.is_constant(tuple(names)) and names):
            return None
        name = _setting(f"command of {names[0]}", "", names[1:], "str")
        if name == _ANY or (own := parsers[name := names[0] if name == _ABSENT else name]._parse(True)) is None:
            return None
        if dest != SUPPRESS:
            values[dest] = name
        values.update(own)
        return values


def _is_true(value):
    """Whether it certainly is."""
    return kit.is_constant(value) and value


def _is_suppressed(default):
    return kit.is_constant(default) and isinstance(default, str) and default == SUPPRESS
