"""The arguments that several commands take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

HOST_FORMS = (
    "HOST is a version (0.1.2-rc.1 or 0.1.2rc1), an npm tag (latest, next), installed, "
    "npm:VERSION, pypi:VERSION, or the folder of an installation or a built checkout."
)

PLUGIN_FORMS = "A folder, a glob, a tarball, an npm spec, a git repository, a URL or sample:NAME."

Plugin = Annotated[str, typer.Argument(metavar="PLUGIN", help=PLUGIN_FORMS)]
Plugins = Annotated[list[str] | None, typer.Argument(metavar="PLUGIN", help=PLUGIN_FORMS, show_default=False)]
Profile = Annotated[
    str | None,
    typer.Option("--profile", metavar="DIR_OR_NAME", help="Judge the plugins of this DSH profile."),
]
JsonFile = Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Also write a JSON report.")]
JunitFile = Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Also write JUnit XML.")]
HtmlFile = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Also write one self-contained web page.")
]
MarkdownFile = Annotated[
    Path | None, typer.Option("--markdown", metavar="FILE", help="Also write Markdown, as for a job summary.")
]
Annotations = Annotated[bool, typer.Option("--annotations", help="Also print GitHub annotations.")]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="Also print the rules that ran, and the hosts' own repairs.")
]
AllowScripts = Annotated[
    list[str] | None,
    typer.Option("--allow-scripts", metavar="PACKAGE", help="Let its install scripts run. Repeatable."),
]
Build = Annotated[bool, typer.Option("--build", help="Build source checkouts: confined, in a copy.")]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Let plugins reach the network and your files.")
]


@dataclass(frozen=True)
class SuiteOptions:
    only: Annotated[
        list[str] | None,
        typer.Option("--only", metavar="ID_OR_PREFIX", help="Check only these requirements. Repeatable."),
    ] = None
    list_only: Annotated[bool, typer.Option("--list", help="Show the requirements, and check none.")] = False
    expected_failures: Annotated[
        Path | None,
        typer.Option(
            "--expected-failures", metavar="FILE", help="Tolerate the failures listed, one id a line."
        ),
    ] = None
    json_file: JsonFile = None
    junit_file: JunitFile = None

    @property
    def chosen(self) -> list[str]:
        return [part for value in self.only or () for part in value.split(",")]
