"""Keep a plugin's settings in the volatile `Config` of its row, where the host has no `settings.register`.

The host moves each section of `settings.yaml` to the row of that id, so the row takes the namespace's name.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from dshrig.fix.helper import Helper, is_module, styled
from dshrig.fix.job import Changes, Job, NotUnderstood
from dshrig.fix.reading import (
    constant,
    context_of,
    function_calls,
    half,
    members,
    method_calls,
    origin,
    top_function,
    value_of,
)
from dshrig.fix.rows import own_row
from dshrig.fix.script import Edit, Script, written
from dshrig.javascript.syntax import above, arguments, field, parameters, parts, text, unwrapped

CAUTION = "Where the patch renames a row, a user who disabled it by its id must do so again."
_INSTALL = "installSettingsSection"
_REGISTER = Helper("""
// Newer hosts keep settings in the volatile Config of the row, and have no `settings.register`.
function registerRowSettings«<T>»(
  ctx«: any»,
  namespace«: string»,
  schema«: (value?: any) => T»,
  options«?: object»,
)«: {
  get(): T;
  update(patch: object): Promise<void>;
  replace(section: object): Promise<void>;
  watch(callback: (next: T, previous: T) => unknown): () => void;
}» {
  const settings = ctx.get('settings');
  if (settings.register) {
    const plain = «(»schema« as any)».extra('volatile', undefined);
    return settings.register(namespace, plain, options);
  }
  const { fiber, options: row } = ctx.fiber.entry;
  const get = () => fiber.config.get();
  // It throws now, and not at the first read, if the schema library knows no volatile values.
  get();
  return {
    get,
    update: (patch) => settings.update(row.id, patch),
    replace: (section) => settings.replace(row.id, section),
    watch(callback) {
      let last = get();
      const notify = () => {
        const [next, previous] = [get(), last];
        last = next;
        Promise.resolve().then(() => callback(next, previous)).catch((error) => ctx.logger.warn(error));
      };
      return ctx.effect(() => fiber.ctx.on('loader/volatile-update', notify));
    },
  };
}
""")
_EDITABLE = Helper("""
// Newer hosts let the user edit only a volatile Config.
function editableConfig«<S>»(schema«: S»)«: S» {
  return «(»schema« as any)».volatile?.() ?? schema;
}
""")
_PLAIN = Helper("""
// A volatile Config arrives as a reference to its values.
function plainConfig«<T>»(config«: T»)«: T» {
  return typeof «(»config« as any)»?.get === 'function' ? «(»config« as any)».get() : config;
}
""")
_OWN = Helper("""
// Newer hosts have no `settings.get`: the settings are the volatile Config of the row.
function ownSettings(ctx«: any», namespace«: string»)«: unknown» {
  const settings = ctx.get('settings');
  return settings.get ? settings.get(namespace) : ctx.fiber.entry.fiber.config.get();
}
""")
_READERS = re.compile(
    rb"settingsScope|settings/\S*updated|[sS]ettings\w*\??\.(get|describe|update|replace|mutate)\("
)


def mend(job: Job) -> Changes:
    is_called = re.search(r"[sS]ettings\.(register|get) is not a function", job.cause.said)
    if is_called or job.cause.member in ("settings.register", "settings.get"):
        yield from stored(job)


def stored(job: Job) -> Changes:
    scripts = half(job.draft, browser=False)
    calls = [(script, *one) for script in scripts for one in _calls(script, "register", _REGISTER)]
    if calls and _is_only_a_name(job, [call for _, call, _ in calls]):
        for script, call, _ in calls:
            settings = written(call.children[0].children[0])
            test = f"!('configure' in {settings})" if script.is_typescript else f"!{settings}.configure"
            remark = "// Newer hosts show the card with no namespace."
            yield script.before(call, f"{remark}\n{script.indent_of(call)}if ({styled(script, test)}) ")
        return
    sections = [(script, *one) for script in scripts for one in _sections(script)]
    names = {constant(namespace, scripts) for _, namespace, _, _ in sections}
    row = own_row(job.draft)
    if not (row and len(names) == 1 and (name := names.pop())):
        return
    # Users' own patches find a row by its id, so one that takes a config keeps it.
    if row.id != name and any(_config_of(script) for script, *_ in sections):
        return
    for script, _, schema, base in sections:
        yield from _config(script, schema, base)
    if row.id != name:
        yield row.renamed(name)
    for script, call, context in calls:
        yield from _REGISTER.called(script, call, written(context))
    for script in filter(_OWN.fits, scripts):
        for call, context in _calls(script, "get", _OWN):
            if constant(arguments(call)[0], scripts) == name:
                yield from _OWN.called(script, call, written(context))


def _calls(script: Script, method: str, helper: Helper) -> Iterator[tuple[Node, Node]]:
    for call, holder in method_calls(script, method):
        if arguments(call) and (context := context_of(holder, "settings")) and not helper.holds(script, call):
            yield call, context


def _is_only_a_name(job: Job, calls: list[Node]) -> bool:
    """An older host shows a card only for a registered namespace, even if nothing reads its values."""
    codes = [one.code for browser in (True, False) for one in half(job.draft, browser=browser)]
    places = {tuple(one.type for one in above(call))[:2] for call in calls}
    is_unread = places == {("expression_statement", "statement_block")}
    has_card = any(b"settings.plugin.item" in code for code in codes)
    is_plain = not any("?." in text(call.children[0]) + text(call.children[1])[:2] for call in calls)
    return is_unread and is_plain and has_card and not any(map(_READERS.search, codes))


def _sections(script: Script) -> Iterator[tuple[Node, Node | None, Node | None]]:
    """Each namespace, with its schema and its base. No schema where the new host has no such option."""
    for call, _ in _calls(script, "register", _REGISTER):
        if top_function(script, _INSTALL) not in script.ancestors(call):
            namespace, *rest = arguments(call)
            options = members(origin(rest[1])) if rest[1:] else {}
            is_known = len(rest) == 1 or (options and options.keys() <= {"base", "applies"})
            yield (
                namespace,
                rest[0] if is_known else None,
                value_of(options["base"]) if "base" in options else None,
            )
    for given in map(arguments, function_calls(script, _INSTALL)):
        if len(given) == 5:
            is_known = members(origin(given[4])).keys() == {"setSource", "onChange"}
            yield given[1], given[2] if is_known else None, given[3]


def _config_of(script: Script) -> Node | None:
    """The parameter in which `apply` takes its config."""
    given = parameters(apply) if (apply := top_function(script, "apply")) else []
    return field(given[1], "pattern") or field(given[1], "left") or given[1] if given[1:] else None


def _config(script: Script, schema: Node | None, base: Node | None) -> Iterator[Edit]:
    """Makes the schema the plugin's `Config`, unless that would change what the plugin reads."""
    apply, config = top_function(script, "apply"), _config_of(script)
    fits = all(one.fits(script) for one in (_REGISTER, _EDITABLE, _PLAIN))
    is_base_kept = base is None or text(unwrapped(base)) in ("{}", text(config))
    if not (schema and apply and fits and is_base_kept and is_module(script)):
        raise NotUnderstood
    schema, value = unwrapped(schema), origin(schema)
    uses = [word for word in script.words("Config") if word.type == "identifier" and word != schema]
    holders = sorted(word.parent.type for word in uses if word.parent and word.parent.type != "type_query")
    is_exported = "export_specifier" in holders or any(one.type == "export_statement" for one in above(value))
    is_config = text(schema) == "Config" and is_exported
    is_shared = schema.type == "identifier" and not any(one.type == "statement_block" for one in above(value))
    if is_config and holders in (["variable_declarator"], ["export_specifier", "variable_declarator"]):
        yield from (script.before(value, f"{_EDITABLE.name}("), script.after(value, ")"))
    elif is_shared and not uses and not config and b"export default" not in script.code:
        statement = [*above(apply if value == schema else value)][-2:][0]
        statement = apply if statement.type == "program" else statement
        yield script.after(
            statement, styled(script, f"\n\nexport const Config = editableConfig({text(schema)});")
        )
    else:
        raise NotUnderstood
    yield from (*_EDITABLE.added(script, apply), *_REGISTER.added(script, apply))
    body = field(apply, "body")
    if config and body and config.type == "identifier":
        line = styled(
            script, f"{text(config)} = {_PLAIN.name}({text(config)});", script.indent_of(parts(body)[0])
        )
        yield script.after(body.children[0], f"\n{line}")
        yield from _PLAIN.added(script, apply)
    elif config:
        raise NotUnderstood
