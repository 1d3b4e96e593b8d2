"""The servers of AgentTools, and their tools in listing order."""

_LANGUAGE = (
    "WolframLanguageContext",
    "WolframLanguageEvaluator",
    "ReadNotebook",
    "WriteNotebook",
    "SymbolDefinition",
    "CodeInspector",
    "TestReport",
)
DEFAULT_SERVER = "Wolfram"
SERVERS = {
    "Wolfram": ("WolframContext", "WolframLanguageEvaluator", "WolframAlpha"),
    "WolframAlpha": ("WolframAlphaContext", "WolframAlpha"),
    "WolframLanguage": _LANGUAGE,
    "WolframPacletDevelopment": (
        *_LANGUAGE,
        *("CreateSymbolDoc", "EditSymbolDoc", "EditSymbolDocExamples"),
        *("CheckPaclet", "BuildPaclet", "SubmitPaclet"),
    ),
}

# The title and the parameters. A star marks a required one, and the type is a string unless it is given.
_TOOLS = {
    "WolframLanguageEvaluator": ("Wolfram Language Evaluator", "code* timeConstraint:integer session"),
    "WolframContext": ("Wolfram Context", "context*"),
    "WolframLanguageContext": ("Wolfram Language Context", "context*"),
    "WolframAlphaContext": ("Wolfram|Alpha Context", "context*"),
    "WolframAlpha": ("Wolfram|Alpha", "query*"),
    "ReadNotebook": ("Read Notebook", "notebook*"),
    "WriteNotebook": ("Write Notebook", "file* overwrite:boolean markdown*"),
    "SymbolDefinition": ("Symbol Definition", "symbols* includeContextDetails:boolean maxLength:integer"),
    "CodeInspector": (
        "Code Inspector",
        "code file tagExclusions severityExclusions confidenceLevel:number limit:integer",
    ),
    "TestReport": ("Test Report", "paths* timeConstraint:integer memoryConstraint:integer newKernel:boolean"),
    "CreateSymbolDoc": (
        "Create Symbol Documentation",
        "pacletDirectory* symbolName* pacletName* usage* publisherID context notes seeAlso techNotes "
        "relatedGuides relatedLinks keywords newInVersion basicExamples",
    ),
    "EditSymbolDoc": ("Edit Symbol Documentation", "notebook* operation* content position:integer"),
    "EditSymbolDocExamples": (
        "Edit Symbol Documentation Examples",
        "notebook* operation* section* content position:integer subsection",
    ),
    "CheckPaclet": ("Check Paclet", "path*"),
    "BuildPaclet": ("Build Paclet", "path* check:boolean"),
    "SubmitPaclet": ("Submit Paclet", "path*"),
}


def required(tool: str) -> list[str]:
    return [word.removesuffix("*") for word in _TOOLS[tool][1].split() if word.endswith("*")]


def listing(tool: str) -> dict[str, object]:
    title, parameters = _TOOLS[tool]
    typed = [word.removesuffix("*").partition(":") for word in parameters.split()]
    return {
        "name": tool,
        "title": title,
        "description": f"A fake of the {title} tool.",
        "inputSchema": {
            "type": "object",
            "properties": {name: {"type": kind or "string"} for name, _, kind in typed},
            "required": required(tool),
        },
        "annotations": {"title": title},
    }
