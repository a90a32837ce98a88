"""`eval`: scores a site's own questions."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.storage.files import refuse_to_overwrite
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, columns

if TYPE_CHECKING:
    from strongroom_core.surfaces.evaluation.run import EvaluationRun

MARKS = {True: "yes", False: "NO", None: "-"}


def register(commands: Commands) -> None:
    parser = commands.add("eval", evaluate, "score your own questions against library and model")
    parser.add_argument("file", type=Path, help="questions (.csv, .xlsx, .jsonl) or a saved run")
    parser.add_argument("--save", type=Path, metavar="RUN.json", help="keep this run")
    parser.add_argument("--compare", type=Path, metavar="RUN.json", help="an earlier run")
    parser.add_argument("--retrieval-only", action="store_true", help="do not call the model")


def evaluate(runtime: Runtime, options: Namespace, output: Output) -> int:
    from strongroom_core.surfaces.evaluation.run import EvaluationRun

    if options.save and options.save.suffix.lower() != ".json":
        raise StrongroomError("A run is saved as JSON: give --save a name that ends in .json.")
    if options.save:
        refuse_to_overwrite(options.save, b'{\n "model": ', "a saved run")
    earlier = EvaluationRun.load(options.compare) if options.compare else None
    saved = options.file.suffix.lower() == ".json"
    run = EvaluationRun.load(options.file) if saved else _run(runtime, options, output)
    value = run.model_dump()
    if earlier:
        value["earlier"] = earlier.model_dump(include={"model", "totals"})
        value["changes"] = [change.model_dump() for change in run.changes_since(earlier)]
    output.result(value, _report(run, earlier))
    return int(all(score.error for score in run.questions))


def _run(runtime: Runtime, options: Namespace, output: Output) -> EvaluationRun:
    from strongroom_core.surfaces.evaluation.questions import read_cases
    from strongroom_core.surfaces.evaluation.run import (
        EvaluationRun,
        is_named,
        score_answer,
        score_retrieval,
    )

    cases, unused = read_cases(options.file)
    if unused:
        output.message(f"Columns that are not used: {', '.join(unused)}.")
    paths = [path for row in runtime.search.documents("") for path in (row.path, *row.copies)]
    for name in dict.fromkeys(name for case in cases for name in case.documents):
        if not any(is_named(path, name) for path in paths):
            output.message(f"{name} is not in the library, so it cannot be retrieved.")
    with_model = not options.retrieval_only and not runtime.model.unavailable()
    run = EvaluationRun(model=None, questions=[])
    for number, case in enumerate(cases, 1):
        if with_model:
            output.message(f"{number} of {len(cases)}: {case.question}")
            run.questions.append(score_answer(runtime, case))
            # Where no setting names the model, it is known only once the server was asked.
            run.model = runtime.model.model_name("cli")
        else:
            run.questions.append(score_retrieval(runtime.search, case))
        # Answers are slow, so an interrupted run keeps those that it has.
        if options.save and (with_model or number == len(cases)):
            run.save(options.save)
    return run


def _report(run: EvaluationRun, earlier: EvaluationRun | None) -> str:
    from strongroom_core.surfaces.evaluation.run import COSTS, COUNTS, MEASURES

    rows = [
        [MARKS[getattr(score, measure)] for measure in MEASURES]
        + [str(score.rounds), str(score.tokens), f"{score.seconds:.1f}", score.question[:70]]
        for score in run.questions
    ]
    runs = [earlier, run] if earlier else [run]
    totals = [["Model", *("none: retrieval alone" if r.model is None else r.model for r in runs)]]
    for name, title in (MEASURES | COUNTS | {cost: cost.capitalize() for cost in COSTS}).items():
        totals.append([title, *(str(r.totals[name]) for r in runs)])
    notes = [f"Failed: {score.question} {score.error}" for score in run.questions if score.error]
    for change in run.changes_since(earlier) if earlier else []:
        notes.append(
            f"{'Better' if change.better else 'Worse'}, {change.measure}: {change.question}"
        )
    heading = [["", "Earlier", "Now"]] if earlier else []
    tables = [columns([[*MEASURES, *COSTS, "question"], *rows]), columns([*heading, *totals])]
    return "\n\n".join([*tables, "\n".join(notes)]).strip()
