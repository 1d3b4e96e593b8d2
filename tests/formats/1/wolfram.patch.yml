# A Wolfram kernel under the dshrig supervisor. Add this to a profile's cordis.patch.yml.
#
# What enforces the policy: the row below, which is dshrig's row.mjs running inside DSH.
# It asks for approval or denies as `policy` says, and asks for any tool not listed there.
# Where nobody can be asked, the call is refused. The same row mounts the MCP client, so
# disabling it removes the tools too. An mcp-client row of your own has no such policy.
# Approved code runs with your rights: there is no sandbox.
#
# Print it again after moving dshrig, Python or Wolfram.
- insert:
  - id: "dshrig-wolfram"
    name: "file:///venv/site-packages/dshrig/reference/wolfram/row.mjs"
    config:
      format: 1
      client:
        transport: stdio
        serverName: wolfram
        command: "/venv/bin/python3.11"
        args:
        - "-P"
        - "-m"
        - "dshrig.reference.wolfram.supervisor"
        - "--grace-ms"
        - "1000"
        - "--state-dir"
        - "/state"
        - "--"
        - "/bin/true"
        - "-run"
        - "PacletSymbol[\"Wolfram/AgentTools\",\"Wolfram`AgentTools`StartMCPServer\"][]"
        - "-noinit"
        - "-noprompt"
        env:
          MCP_SERVER_NAME: WolframLanguage
        failOnStartupError: true
      reclaim:
      - "/venv/bin/python3.11"
      - "-P"
      - "-m"
      - dshrig
      - reclaim
      - "--state-dir"
      - "/state"
      policy:
        prefix: mcp__wolfram__
        tools:
          mcp__wolfram__WolframLanguageContext:
            kind: allow
            reason: "WolframLanguageContext is left to other policies"
          mcp__wolfram__SymbolDefinition:
            kind: allow
            reason: "SymbolDefinition is left to other policies"
          mcp__wolfram__WolframLanguageEvaluator:
            kind: ask
            reason: "WolframLanguageEvaluator runs Wolfram code with no sandbox"
          mcp__wolfram__TestReport:
            kind: ask
            reason: "TestReport runs the code in test files"
          mcp__wolfram__WriteNotebook:
            kind: ask
            reason: "WriteNotebook writes to any path"
          mcp__wolfram__ReadNotebook:
            kind: ask
            reason: "ReadNotebook reads any path"
          mcp__wolfram__CodeInspector:
            kind: ask
            reason: "CodeInspector reads whole folders"
          mcp__wolfram__WolframAlpha:
            kind: ask
            reason: "WolframAlpha queries Wolfram|Alpha"
          mcp__wolfram__WolframAlphaContext:
            kind: ask
            reason: "WolframAlphaContext queries Wolfram|Alpha"
          mcp__wolfram__WolframContext:
            kind: ask
            reason: "WolframContext queries Wolfram|Alpha"
          mcp__wolfram__CreateSymbolDoc:
            kind: ask
            reason: "CreateSymbolDoc writes documentation"
          mcp__wolfram__EditSymbolDoc:
            kind: ask
            reason: "EditSymbolDoc writes documentation"
          mcp__wolfram__EditSymbolDocExamples:
            kind: ask
            reason: "EditSymbolDocExamples writes documentation"
          mcp__wolfram__CheckPaclet:
            kind: ask
            reason: "CheckPaclet reads a paclet's files"
          mcp__wolfram__BuildPaclet:
            kind: ask
            reason: "BuildPaclet builds a paclet and writes files"
          mcp__wolfram__SubmitPaclet:
            kind: ask
            reason: "SubmitPaclet publishes a paclet"
        unlisted:
          kind: ask
          reason: "the Wolfram policy does not know this tool"
