from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolFact, ToolOutput, tool
from strongroom_core.base.text.wording import counted
from strongroom_core.search.backend import path_key

SHOWN = 20


class ExplainUnreadArguments(Arguments):
    file: str = ""


@tool(
    ExplainUnreadArguments,
    "Say why a file was not read, or list all such files. Returns reasons.",
    step=lambda arguments: f"Looked up why {arguments.file or 'files'} could not be read",
)
def explain_unread(context: ToolContext, arguments: ExplainUnreadArguments) -> ToolOutput:
    library = context.view.library()
    status, wanted = library.status(), path_key(arguments.file)
    if problems := [each for each in status.problems if wanted in path_key(each.path)]:
        scans = [problem for problem in problems if problem.reason == "needs-ocr"]
        failed = [problem for problem in problems if problem.reason != "needs-ocr"]
        lines = [f"{p.path}: {p.reason}. {p.detail} {p.advice}" for p in (failed + scans)[:SHOWN]]
        if scans:
            lines.insert(0, f"{counted(len(scans), 'scan')} waiting for OCR.")
        if failed:
            lines.insert(0, f"{counted(len(failed), 'file')} could not be read, wholly or in part.")
        return ToolOutput(*map(ToolFact, lines))
    if not arguments.file:
        return ToolOutput(
            ToolFact("No file failed to be read."), ToolFact(library.coverage().sentence)
        )
    named = context.view.search().named(arguments.file, context.scope)
    paths = (path for row in named for path in (row.path, *row.copies))
    if read := [path for path in paths if wanted in path_key(path)]:
        return ToolOutput(*map(ToolFact, ["It was read, and can be searched:", *read[:SHOWN]]))
    return ToolOutput(
        f"The library has not met a file called “{arguments.file}”. It lies outside the sources, "
        "is hidden, temporary, excluded or withheld, only serves a web page, "
        "or is newer than the last refresh.",
        ToolFact(library.coverage().sentence),
        *(
            ToolFact(f"“{s.name}” leaves out {', '.join(s.excludes)}.")
            for s in status.sources
            if s.excludes
        ),
    )
