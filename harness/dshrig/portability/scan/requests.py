"""What a plugin asks of a served member that `serve` refuses, as far as the code shows it."""

from collections.abc import Iterator

from dshrig.javascript.source import At
from dshrig.javascript.syntax import key_node, parts
from dshrig.javascript.values import Values
from dshrig.javascript.values.kinds import Items, Text, Value, elements
from dshrig.portability.scan.support import MAX_OPTIONS, MAX_QUESTIONS, REFUSED_OPTIONS


def refused_in(values: Values, path: tuple[str, ...], given: list[list[Value]]) -> Iterator[str | None]:
    """The name of each such thing in a call's arguments. None where the options cannot be seen."""
    first, second, third = [*given, [], [], []][:3]
    for options in second if path == ("fs", "editText") else first:
        written = {key for key, _ in entries(values, options)} if _is_object(options) else set()
        for key in sorted(REFUSED_OPTIONS.get(path, ())):
            if key in written:
                yield key
            elif values.members([options], key):
                yield None
    if path in (("fs", "writeText"), ("fs", "editText")) and any(map(_is_object, third)):
        yield "expected"
    elif path == ("userQuestions", "ask"):
        questions = values.members(first, "questions")
        if _exceeds(questions, MAX_QUESTIONS):
            yield "questions"
        if _exceeds(values.members(elements(questions), "options"), MAX_OPTIONS):
            yield "options"
    elif path == ("llm", "stream"):
        blocks = elements(values.members(elements(values.members(first, "messages")), "content"))
        types = values.members(blocks, "type")
        yield from (each.value for each in types if isinstance(each, Text) and each.value != "text")


def entries(values: Values, written: Value) -> Iterator[tuple[str | None, At]]:
    """The members of an object as it is written and added to. A spread has no name."""
    if isinstance(written, At):
        for member in (*map(written.to, parts(written.node)), *values.objects.later_members(written)):
            is_named = key_node(member.node) or member.field("index")
            yield from ((key, member) for key in (values.keys(member) if is_named else [None]))


def _is_object(value: Value) -> bool:
    return isinstance(value, At) and value.node.type == "object"


def _exceeds(lists: list[Value], limit: int) -> bool:
    return any(isinstance(each, Items) and len(each.values) > limit for each in lists)
