"""Jinja2's sandbox, with what it lacks: limits on work and size, and notice of fields that a payload does not have.

Work is counted in steps, not seconds, so a template passes or fails alike on every machine. Every value that
an expression yields costs steps in proportion to its size, which bounds time and memory together.
"""

from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, ValuesView
from functools import cached_property
from typing import Any

from jinja2 import Template as Compiled
from jinja2 import TemplateError, TemplateSyntaxError, Undefined, nodes, pass_context
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from device_adapters.homeassistant import template_library as library
from device_adapters.homeassistant.templates import NOT_JSON, UNKNOWN, BadTemplate, NoResult, Payload
from device_adapters.payloads import printable

MAX_STEPS = 20_000
MAX_NODES = 600
MAX_OUTPUT = 16 * 1024
_CHARACTERS_PER_STEP = 8
_STEPS_PER_NODE = 4
_LARGEST_BITS = 256

_STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign)
_LOOKUPS = (nodes.Getattr, nodes.Getitem)
_FREE = (nodes.Const, nodes.TemplateData, nodes.Slice, nodes.NSRef)
_FAILURES = (TemplateError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)
_ABSENT = object()


class _Unprintable(Undefined):
    """May be tested and given a default, but never leaves a hole in a command."""

    __slots__ = ()
    __str__ = Undefined._fail_with_undefined_error


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**", "%"))

    def __init__(self) -> None:
        super().__init__(undefined=_Unprintable, optimized=False, cache_size=0)
        conversions = {name: self._with_default(*entry) for name, entry in library.CONVERSIONS.items()}
        own = {name: function for name, function in self.filters.items() if library.JINJA_FILTERS.fullmatch(name)}
        self.filters = {**own, **conversions, **library.FILTERS}
        self.globals = {"namespace": self.globals["namespace"], **conversions, **library.FUNCTIONS}
        self.tests = {name: test for name, test in self.tests.items() if name not in library.SLOW_TESTS} | {
            **library.TESTS,
            "defined": self._exists,
            "undefined": lambda value: not self._exists(value),
        }
        # Names with a space cannot be written in a template; taking the context stops Jinja from folding constants.
        self.filters["meter value"] = pass_context(lambda context, value: self._weighed(value))
        self.filters["meter loop"] = pass_context(lambda context, items, cost: self._counted(items, cost))
        self.begin(None)

    def begin(self, document: object) -> None:
        self.steps = 0
        self.last_field: object = _ABSENT  # the last field of the payload that the template asked for
        self.misses = 0  # missing fields that it used without asking whether they exist
        self.defaulted = False
        self._payload_parts = {id(document): document}

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise BadTemplate(f"takes more than {MAX_STEPS:,} steps")

    def _weighed(self, value: Any) -> Any:
        if isinstance(value, Iterator):
            return [self._weighed(item) for item in value]
        self._spend(1)
        pending = [value]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                self._spend(1 + len(item) // _CHARACTERS_PER_STEP)
            elif isinstance(item, dict | list | tuple | KeysView | ValuesView | ItemsView):
                parts = [*item, *item.values()] if isinstance(item, dict) else list(item)
                self._spend(1 + len(parts))
                pending += parts
            elif isinstance(item, int) and item.bit_length() > _LARGEST_BITS:
                raise BadTemplate(f"builds a number of more than {_LARGEST_BITS} bits")
            elif isinstance(item, Namespace):
                raise BadTemplate("uses a namespace as a value")
            elif callable(item) and not isinstance(item, Undefined):
                # Another function could call it, past the limits in `call`.
                raise NoResult("a function is used as a value")
        return value

    def _counted(self, items: Iterable[Any], cost: int) -> list[Any]:
        listed = list(items)
        self._spend(len(listed) * max(cost, 1))
        return listed

    def _with_default(self, convert: Callable[..., Any], arity: int) -> Callable[..., Any]:
        def converted(*arguments: Any, default: Any = _ABSENT, **keywords: Any) -> Any:
            try:
                result = convert(*arguments[:arity], *arguments[arity + 1 :], **keywords)
            except BadTemplate:
                raise
            except _FAILURES:
                default = arguments[arity] if len(arguments) > arity else default
                if default is _ABSENT:
                    raise
                self.defaulted = True
                return default
            if isinstance(result, dict | list):
                self._payload_parts[id(result)] = result
            return result

        return converted

    def _exists(self, value: object) -> bool:
        if isinstance(value, Undefined) and value is self.last_field:
            self.misses -= 1
        return not isinstance(value, Undefined)

    def _noted(self, container: object, found: Any) -> Any:
        is_missing = isinstance(found, Undefined)
        if id(container) in self._payload_parts and (is_missing or not callable(found)):
            if isinstance(found, dict | list):
                self._payload_parts[id(found)] = found
            self.last_field = found
            self.misses += is_missing
        return found

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, dict) and attribute in obj and not library.METHODS[dict].fullmatch(attribute):
            return self._noted(obj, obj[attribute])
        return self._noted(obj, super().getattr(obj, attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self._noted(obj, super().getitem(obj, argument))

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if methods := library.METHODS.get(type(obj)):
            return bool(methods.fullmatch(attr))
        return isinstance(obj, Namespace | LoopContext) and not attr.startswith("_") and not callable(value)

    def call(self, context: Context, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        method = getattr(function, "__wrapped__", function)  # Jinja wraps `str.format`
        owner = getattr(method, "__self__", None)
        if isinstance(owner, str):
            library.limit_method(owner, method.__name__, arguments, keywords)
        result = super().call(context, function, *arguments, **keywords)
        if isinstance(owner, dict) and method.__name__ == "get":
            # An empty list in place of a missing one invents nothing: `"x" in value_json.get("errors", [])`.
            is_read = arguments[0] in owner or result in ([], {})
            self._noted(owner, result if is_read else self.undefined())
        elif isinstance(owner, dict):
            self._noted(owner, result)
        return result

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and abs(right) > library.MAX_DIGITS:
            raise BadTemplate(f"raises to a power above {library.MAX_DIGITS}")
        if operator == "%" and isinstance(left, str):
            library.limit_format(left, right)
        if operator == "*":
            for repeated, times in ((left, right), (right, left)):
                if isinstance(repeated, str | list | tuple):
                    library.limit_length(len(repeated) * times)
        return super().call_binop(context, operator, left, right)


_SANDBOX = _Sandbox()


class _Metering(NodeTransformer):
    """Puts every value, and every loop, through the sandbox's meter."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        cost = sum(map(_steps_of, node.find_all(nodes.Node))) if isinstance(node, nodes.For) else 0
        super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _filtered(node.iter, "meter loop", nodes.Const(cost))
        # Looking into a value, or asking whether it exists, costs the same whatever its size.
        if isinstance(node, (*_LOOKUPS, nodes.Call)) or _is_existence_test(node):
            node.node = _unmetered(node.node)  # type: ignore[attr-defined]
        if not isinstance(node, nodes.Expr) or isinstance(node, _FREE) or getattr(node, "ctx", "load") != "load":
            return node
        return node if _makes_namespace(node) else _filtered(node, "meter value")


def _steps_of(node: nodes.Node) -> int:
    text = node.data if isinstance(node, nodes.TemplateData) else node.value if isinstance(node, nodes.Const) else ""
    return _STEPS_PER_NODE + len(str(text)) // _CHARACTERS_PER_STEP


def _filtered(node: nodes.Node, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


def _unmetered(node: nodes.Node) -> nodes.Node:
    is_metered = isinstance(node, nodes.Filter) and node.name == "meter value"
    inner = node.node if isinstance(node, nodes.Filter) and is_metered else None
    return inner if isinstance(inner, (nodes.Name, *_LOOKUPS)) else node


def _makes_namespace(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Call) and isinstance(node.node, nodes.Name) and node.node.name == "namespace"


def _is_existence_test(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Test) and node.name in ("defined", "undefined")


def _is_document(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Name) and node.name == "value_json"


def _check(node: nodes.Node) -> None:
    if isinstance(node, nodes.Const) and isinstance(node.value, int) and node.value.bit_length() > _LARGEST_BITS:
        raise BadTemplate(f"has a number of more than {_LARGEST_BITS} bits")
    if isinstance(node, nodes.Stmt) and (not isinstance(node, _STATEMENTS) or getattr(node, "recursive", False)):
        raise BadTemplate("uses a statement other than if, for and set")
    if isinstance(node, nodes.Filter) and node.name not in _SANDBOX.filters:
        raise BadTemplate(f"uses the filter {printable(node.name, 40)}, which is not supported")
    if isinstance(node, nodes.Test) and node.name not in _SANDBOX.tests:
        raise BadTemplate(f"uses the test {printable(node.name, 40)}, which is not supported")
    if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Name) and node.node.name not in _SANDBOX.globals:
        raise BadTemplate(f"uses the function {printable(node.node.name, 40)}(), which is not supported")


class Program:
    """A template that parsed and uses only what is allowed. It is compiled when it is first run."""

    def __init__(self, source: str) -> None:
        try:
            self._tree = _SANDBOX.parse(source)
            parts = list(self._tree.find_all(nodes.Node))
        except (TemplateSyntaxError, RecursionError, ValueError) as error:
            raise BadTemplate(f"is not valid: {printable(str(error), 100)}") from None
        if len(parts) > MAX_NODES:
            raise BadTemplate(f"has more than {MAX_NODES} parts")
        for node in parts:
            _check(node)
        self._needs_json = any(map(_is_document, parts)) and not any(
            isinstance(node, nodes.Name) and node.name == "value" for node in parts
        )
        lookups = sum(isinstance(node, _LOOKUPS) and _is_document(node.node) for node in parts)
        tested = sum(any(map(_is_document, node.find_all(nodes.Name))) for node in parts if _is_existence_test(node))
        aliased = any(isinstance(node, nodes.Assign) and _is_document(node.node) for node in parts) or any(
            isinstance(node, nodes.Filter) and node.name == "from_json" for node in parts
        )
        # A template that only asks whether fields exist gets a true answer from a payload without them.
        self._needs_field = lookups > tested or aliased
        self._compile_steps = 20 * len(parts)

    @cached_property
    def _compiled(self) -> Compiled:
        try:
            return _SANDBOX.from_string(_Metering().visit(self._tree).set_environment(_SANDBOX))
        except (TemplateError, SyntaxError, RecursionError, MemoryError) as error:
            raise BadTemplate(f"is not valid: {printable(str(error), 100)}") from None

    def render(self, variables: dict[str, Any]) -> str:
        _SANDBOX.begin(variables.get("value_json", _ABSENT))
        try:
            compiled = self._compiled
            # `render` would spend far longer on the traceback of an everyday missing field than on the template.
            text = "".join(compiled.root_render_func(compiled.new_context(variables))).strip()
            size = len(text.encode())
        except BadTemplate as error:
            raise BadTemplate(f"a template {error}") from None
        except _FAILURES as error:
            raise NoResult(printable(str(error), 100)) from None
        if size > MAX_OUTPUT:
            raise BadTemplate(f"a template gives more than {MAX_OUTPUT:,} bytes")
        return text

    def read(self, payload: Payload) -> str | None:
        """None where the text would rest on a field that is missing, such as the 0 of `value_json.x | int(0)`."""
        variables = {"value": payload.text}
        if payload.json is not NOT_JSON:
            variables["value_json"] = payload.json
        elif self._needs_json:
            return None
        try:
            text: str | None = self.render(variables)
        except NoResult:
            text = None
        finally:
            payload.work += _SANDBOX.steps + 40 + self._compile_steps
            self._compile_steps = 0
        return self._vouched(text, has_json="value_json" in variables)

    def _vouched(self, text: str | None, *, has_json: bool) -> str | None:
        field = _SANDBOX.last_field
        if self._needs_field and field is None:
            return UNKNOWN
        if _SANDBOX.defaulted or text is None:
            return None
        if not self._needs_field or (field is _ABSENT and not has_json):
            return text
        if field is _ABSENT or isinstance(field, Undefined) or (isinstance(field, dict) and not text.startswith("{")):
            return None
        # After a miss, only another field standing in for the missing one is a reading.
        return text if _SANDBOX.misses <= 0 or text == str(field) else None
