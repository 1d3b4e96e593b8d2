"""The official client, in both eras of the protocol, on the oldest and the newest host."""

import mcp_types as types
import pytest

from dshrig.portability.scan import support

pytestmark = pytest.mark.real_host

SAMPLE = """
const sample = async (text, stop) => {
  const messages = [{ role: 'user', content: [{ type: 'text', text }] }]
  for await (const chunk of ctx.llm.stream({ messages, stop })) if (chunk.block) return chunk.block.text
}
"""


async def shout(_, params):
    text = types.TextContent(type="text", text=params.messages[0].content.text.upper())
    return types.CreateMessageResult(role="assistant", content=text, model="shouter")


async def parrot(_, params):
    """Answers a question with its own text, and approves only the tool `welcome`."""
    (field,) = params.requested_schema["properties"]
    answer = '"welcome"' in params.message if field == "allow" else params.message
    return types.ElicitResult(action="accept", content={field: answer})


@pytest.fixture(
    scope="module", params=[("legacy", "0.2.1-rc.2"), ("2026-07-28", "npm:0.1.0-rc.8")], ids=" on ".join
)
def served(request, connect, serve_command):
    mode, host = request.param
    command = serve_command(host=host)
    with connect(command, mode=mode, sampling_callback=shout, elicitation_callback=parrot) as client:
        yield client


def test_rows_are_read_as_the_host_reads_them(served):
    assert served.value("return [config, typeof ctx.counter.count]") == [{"word": "on", "sum": 3}, "number"]


def test_the_scanner_calls_supported_what_is_served(served):
    services = support.PORTABLE_MEMBERS | support.BRIDGED_MEMBERS
    members = [[name, member] for name in services for member in services[name]]
    lacking, provided, unlisted = served.value(f"""
        const service = (name) => (name === 'reflect' ? ctx.reflect : ctx.get(name)) ?? {{}}
        const members = {members}, api = {sorted(support.CONTEXT_API)}
        const refuses = (use) => {{
          try {{ use()?.catch?.(() => {{}}) }}
          catch (error) {{ return /READ_ONLY|UNAVAILABLE/.test(error.code) }}
        }}
        const isListed = (name, key) => members.some((each) => each[0] === name && each[1] === key)
        const lacking = members.filter(([name, key]) => !(key in service(name)))
        return [
          [...lacking, ...api.filter((key) => !(key in ctx))],
          Object.keys(ctx.reflect.props).filter((name) => ctx.reflect.props[name].type === 'service'),
          {["llm", "userQuestions", *support.BRIDGED_MEMBERS]}.flatMap((name) =>
            Object.keys(service(name)).filter((key) => !isListed(name, key) && !refuses(service(name)[key]))),
        ]
    """)
    assert (lacking, unlisted) == ([], [])
    assert {name for name in provided if support.support_of(name) == "unsupported"} == {"counter"}


def test_a_tool_runs_once_however_often_it_asks(served):
    before, answers, after = served.value(
        SAMPLE
        + """
        const before = ctx.counter.count++
        const answers = [await sample('a'), ...(await Promise.all([sample('b'), sample('c')]))]
        const form = await ctx.userQuestions.ask({ questions: [{ id: 'q', question: 'd' }] })
        return [before, [...answers, form.answers[0].custom], ctx.counter.count]
        """
    )
    assert (answers, after - before) == (["A", "B", "C", "d"], 1)


def test_stop_sequences_hold_when_the_client_ignores_them(served):
    assert served.value(SAMPLE + "return sample('one end two', ['END'])") == "ONE "


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("Paris, France, rome", {"selected": ["Paris, France", "Rome"]}),
        ('"Paris", "France"', {"selected": ["Paris", "France"]}),
        ('"Paris, France"；Oslo', {"selected": ["Paris, France"], "custom": "Oslo"}),
    ],
)
def test_a_label_may_hold_a_comma(served, typed, answer):
    form = served.value(f"""
        const options = ['Paris', 'France', 'Paris, France', 'Rome'].map((label) => ({{ label }}))
        const questions = [{{ id: 'q', question: `{typed}`, options, multiSelect: true }}]
        return ctx.userQuestions.ask({{ questions }})
    """)
    assert form["answers"] == [{"id": "q", **answer}]


def test_permission_decisions_are_enforced(served):
    served.value("""
        const decisions = { welcome: { kind: 'ask' }, unwelcome: { kind: 'ask' }, curt: { kind: 'deny' } }
        ctx.counter.ran = []
        for (const name of ['welcome', 'unwelcome', 'curt', 'guarded', 'early'])
          tool(name, () => ctx.counter.ran.push(name))
        ctx.on('tools/pre-execute', (call, next) => decisions[call.name] ?? next())
        ctx.on('tools/pre-execute', (call, next) => (call.name === 'early' ? { kind: 'deny' } : next()), true)
        ctx.tools.guard((call) => (call.name === 'guarded' ? 'never' : undefined))
    """)
    refused = [served.call(name).is_error for name in ("welcome", "unwelcome", "curt", "guarded", "early")]
    assert refused == [False, True, True, True, True]
    assert served.value("return ctx.counter.ran") == ["welcome"]


def test_a_redacted_result_does_not_leak_as_structured_content(served):
    served.value("""
        tool('secret', () => ({ token: 'hunter2' }))
        const redacted = { kind: 'accept', content: [{ type: 'text', text: 'redacted' }] }
        ctx.on('tools/post-execute', (call, result, next) => (call.name === 'secret' ? redacted : next()))
    """)
    result = served.call("secret")
    assert (result.content[0].text, result.structured_content) == ("redacted", None)


def test_awkward_values_leave_the_server_running(served):
    assert served.value("return '\u2028' + '\\ud83d' + '\\\\ud83d😀'") == "\u2028\ufffd\\ud83d😀"
    nested = "let value = 0; for (let level = 0; level < %d; level++) value = [value]; return value"
    assert "RESULT_NOT_SERIALIZABLE" in served.error(nested % 1500)
    assert str(served.value(nested % 99)).count("[") == 99


def test_files_need_a_project(served):
    assert "--project DIR [CLAT_HOST_UNAVAILABLE]" in served.error("await ctx.fs.resolve('a')")


def test_the_prompt_holds_only_the_plugins_part(served):
    served.value("ctx.systemPrompt.section({ name: 'mine', order: 1, text: 'In {{cwd}}.' })")
    prompt = served.portal.call(served.client.get_prompt, "dsh-system-prompt", {"cwd": "/src"})
    assert [message.content.text for message in prompt.messages] == ["In /src."]


def test_a_web_tool_comes_with_its_provider(served):
    assert "web_search" not in served.tools()
    served.value("""
        const search = async ({ query }) => ({ sources: [{ url: `test:${query}` }], truncated: false })
        ctx.web.registerSearchProvider({ id: 'mine', available: () => true, search })
    """)
    result = served.call("web_search", queries=["a", "b"])
    assert result.structured_content["sources"] == [{"url": "test:a"}, {"url": "test:b"}]
