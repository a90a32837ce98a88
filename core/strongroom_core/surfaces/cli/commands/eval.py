"""`eval`: scores a site's own questions."""

from __future__ import annotations

import re
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.storage.files import refuse_to_overwrite
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, columns

if TYPE_CHECKING:
    from strongroom_core.surfaces.evaluation.cases import EvaluationCase
    from strongroom_core.surfaces.evaluation.run import EvaluationRun

MARKS = {True: "yes", False: "NO", None: "-"}


def register(commands: Commands) -> None:
    parser = commands.add("eval", evaluate, "score your own questions against library and model")
    parser.add_argument("file", type=Path, help="questions (.csv, .xlsx, .jsonl) or a saved run")
    parser.add_argument("--save", type=Path, metavar="RUN.json", help="keep this run")
    parser.add_argument("--compare", type=Path, metavar="RUN.json", help="an earlier run")
    parser.add_argument("--retrieval-only", action="store_true", help="do not call the model")
    parser.add_argument("--rows", metavar="1,4-6", help="only these questions, counted from 1")
    parser.add_argument("--kind", action="append", default=[], help="only questions of this kind")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --save")


def evaluate(runtime: Runtime, options: Namespace, output: Output) -> int:
    from strongroom_core.surfaces.evaluation.run import EvaluationRun

    if options.save and options.save.suffix.lower() != ".json":
        raise StrongroomError("A run is saved as JSON: give --save a name that ends in .json.")
    if options.save:
        refuse_to_overwrite(options.save, b'{\n "model": ', "a saved run")
    if options.resume and (not options.save or options.retrieval_only):
        raise StrongroomError("--resume goes on with a model's run: name it with --save.")
    earlier = EvaluationRun.load(options.compare) if options.compare else None
    saved = options.file.suffix.lower() == ".json"
    if saved and (options.rows or options.kind or options.resume):
        raise StrongroomError("--rows, --kind and --resume need questions, not a saved run.")
    run = EvaluationRun.load(options.file) if saved else _run(runtime, options, output)
    value = run.model_dump()
    if earlier:
        value["earlier"] = earlier.model_dump(include={"model", "totals", "kinds"})
        value["changes"] = [change.model_dump() for change in run.changes_since(earlier)]
    output.result(value, _report(run, earlier))
    return int(all(score.error for score in run.questions))


def _run(runtime: Runtime, options: Namespace, output: Output) -> EvaluationRun:
    from strongroom_core.surfaces.evaluation.questions import read_cases
    from strongroom_core.surfaces.evaluation.run import EvaluationRun
    from strongroom_core.surfaces.evaluation.scoring import (
        check_names,
        score_answer,
        score_retrieval,
    )

    cases, unused = read_cases(options.file)
    if unused:
        output.message(f"Columns that are not used: {', '.join(unused)}.")
    total, cases = len(cases), _chosen(cases, options.rows, options.kind)
    for name in check_names(runtime, cases):
        output.message(f"{name} is not in the library, so it cannot be retrieved.")
    with_model = not options.retrieval_only and not runtime.model.unavailable()
    run = EvaluationRun(model=None, questions=[])
    if options.resume and not with_model:
        raise StrongroomError("There is no model to go on with.")
    if options.resume and options.save.exists():
        run = EvaluationRun.load(options.save)
    done = {(s.number, s.question) for s in run.questions if s.passed is not None and not s.error}
    for case in cases:
        if (case.number, case.question) in done:
            continue
        if with_model:
            output.message(f"{case.number} of {total}: {case.question}")
            score = score_answer(runtime, case)
            output.message("  Passed." if score.passed else f"  Not passed. {score.reason}")
            # Where no setting names the model, it is known only once the server was asked.
            model = runtime.model.model_name("cli")
            if done and model != run.model:
                raise StrongroomError(f"That run was made with {run.model}, not with {model}.")
            run.model = model
            run.put(score)
        else:
            run.questions.append(score_retrieval(runtime.search, case))
        # Answers are slow, so an interrupted run keeps those that it has.
        if options.save and (with_model or case is cases[-1]):
            run.save(options.save)
    return run


def _chosen(
    cases: list[EvaluationCase], rows: str | None, kinds: list[str]
) -> list[EvaluationCase]:
    from strongroom_core.work.workspace.names import name_key

    numbers: set[int] = set()
    for part in [] if rows is None else rows.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= len(cases):
            raise StrongroomError(
                f'--rows has "{part}". Give numbers from 1 to {len(cases)}, as in 1,4-6.'
            )
        numbers.update(range(first, last + 1))
    wanted = {name_key(kind) for each in kinds for kind in each.split(",")}
    known = dict.fromkeys(case.kind for case in cases if case.kind)
    if unknown := sorted(wanted - set(known)):
        listed = ", ".join(known) or "none"
        raise StrongroomError(f'No question is of the kind "{unknown[0]}". Kinds: {listed}.')
    chosen = [
        case
        for case in cases
        if (not numbers or case.number in numbers) and (not wanted or case.kind in wanted)
    ]
    if not chosen:
        raise StrongroomError("None of those rows is of that kind.")
    return chosen


def _report(run: EvaluationRun, earlier: EvaluationRun | None) -> str:
    from strongroom_core.surfaces.evaluation.run import COSTS, COUNTS, MEASURES

    rows = [
        [str(score.number or position)]
        + [MARKS[getattr(score, measure)] for measure in MEASURES]
        + [str(score.rounds), str(score.tokens), f"{score.seconds:.1f}", score.question[:70]]
        for position, score in enumerate(run.questions, 1)
    ]
    runs = [earlier, run] if earlier else [run]
    totals = [["Model", *("none: retrieval alone" if r.model is None else r.model for r in runs)]]
    for name, title in (MEASURES | COUNTS | {cost: cost.capitalize() for cost in COSTS}).items():
        totals.append([title, *(str(r.totals[name]) for r in runs)])
    for kind in run.kinds:
        totals.append([f"Passed, {kind}", *(str(r.kinds.get(kind, "-")) for r in runs)])
    notes = [f"Failed: {score.question} {score.error}" for score in run.questions if score.error]
    notes += (f"Row {s.number}: {s.reason}" for s in run.questions if s.reason and not s.error)
    for change in run.changes_since(earlier) if earlier else []:
        notes.append(
            f"{'Better' if change.better else 'Worse'}, {change.measure}: {change.question}"
        )
    heading = [["", "Earlier", "Now"]] if earlier else []
    tables = [
        columns([["row", *MEASURES, *COSTS, "question"], *rows]),
        columns([*heading, *totals]),
    ]
    return "\n\n".join([*tables, "\n".join(notes)]).strip()
