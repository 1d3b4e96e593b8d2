"""Do without `settingsNamespace` and `installSettingsSection`, which `dsh-settings` no longer exports."""

from contextlib import suppress

from dshrig.fix.helper import Helper, styled
from dshrig.fix.job import Changes, Job, NotUnderstood
from dshrig.fix.manifest import Setting
from dshrig.fix.reading import call_of, function_calls, half, named_imports
from dshrig.fix.recipes.settings_store import stored
from dshrig.fix.script import Edit, written
from dshrig.javascript.syntax import arguments, text

_MODULE = "@deepseek-ai/dsh-settings"
_NAMESPACE = Helper(f"""
// Newer hosts take a plain string, and do not export this.
function settingsNamespace(name«: string») {{
  return name« as import('{_MODULE}').SettingsNamespace»;
}}
""")
_INSTALL = Helper("""
// Newer hosts do not export this.
function installSettingsSection«<T>»(
  ctx«: any»,
  namespace«: string»,
  schema«: (value?: any) => T»,
  entry«: NoInfer<T>»,
  hooks«: { setSource(source: () => T): void; onChange(): void; validate?(value: T): void }»,
)«: void» {
  let store«: any»;
  // From state 4 on, the plugin is on its way out.
  const announce = () => ctx.fiber.state < 4 && hooks.onChange();
  ctx.inject(['settings'], (inner«: any») => {
    store = inner.settings.register(namespace, schema, { base: entry, validate: hooks.validate });
    store.watch(announce);
    hooks.setSource(() => store?.get() ?? entry);
    announce();
    return () => {
      store = undefined;
      announce();
    };
  });
}
""")
_INSTALL_IN_ROW = Helper(_INSTALL.code.replace("inner.settings.register(", "registerRowSettings(inner, "))
_HELPERS = {one.name: one for one in (_NAMESPACE, _INSTALL)}


def mend(job: Job) -> Changes:
    if job.cause.module != _MODULE or job.cause.symbol not in _HELPERS:
        return
    scripts = half(job.draft, browser=False)
    has_no_store = any(
        (one.name, one.action) == ("settings.register", "removed") for one in job.upgrade.diff.changes
    )
    # Along with it, which spares a round.
    store: list[Edit | Setting] = []
    if has_no_store and any(function_calls(one, _INSTALL.name) for one in scripts):
        with suppress(NotUnderstood):
            store = [*stored(job)]
    yield from store
    for script in scripts:
        for statement, specifiers in named_imports(script, _MODULE):
            gone = [one for one in specifiers if text(one) in _HELPERS]
            if not gone:
                continue
            if kept := ", ".join(written(one) for one in specifiers if one not in gone):
                yield script.replace(statement, styled(script, f"import {{ {kept} }} from '{_MODULE}';"))
            elif script.is_typescript:
                # It declares `ctx.settings`.
                yield script.replace(statement, styled(script, f"import type {{}} from '{_MODULE}';"))
            else:
                ends_line = script.code.startswith(script.newline.encode(), statement.end_byte)
                yield script.edit(
                    statement.start_byte, statement.end_byte + len(script.newline) * ends_line, ""
                )
            for specifier in gone:
                helper = _HELPERS[text(specifier)]
                words = [one for one in script.words(helper.name) if one.type == "identifier"]
                calls = [call_of(one) for one in words if one.parent != specifier]
                # Only TypeScript has a use for the name's brand.
                if helper is _NAMESPACE and not script.is_typescript and all(calls):
                    yield from (script.replace(one, written(arguments(one)[0])) for one in calls if one)
                else:
                    yield from (_INSTALL_IN_ROW if store and helper is _INSTALL else helper).added(
                        script, statement
                    )
