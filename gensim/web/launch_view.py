"""The parts of the answer about one launch, the verdict first and then the slower ones."""

import shlex
from functools import lru_cache, partial
from itertools import groupby

from device_tables import Target
from device_tables.selection import select_targets
from gensim.advice.remedy import FAIR_LANE_USE
from gensim.launch import KernelSpec, Launch
from gensim.output.blocks import Outline, Table
from gensim.output.html import blocks_html, unbroken_flags, worded
from gensim.output.markup import Markup, markup_of, tag
from gensim.output.pictures.drawing import Drawing
from gensim.output.pictures.svg import svg_of
from gensim.output.wording import joined, percent, show
from gensim.simulation import Fate, simulate
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Finding, Judgement
from gensim.tools.dispatch.dispatching import Dispatch
from gensim.tools.dispatch.picture import launch_drawings
from gensim.tools.dispatch.report import dispatch_report
from gensim.tools.suggest.picture import sizes_drawings
from gensim.tools.suggest.ranking import Candidate, suggest
from gensim.tools.suggest.report import suggest_report

from .form import Request, address, target_fields

_MOST_SUGGESTED = 6


@lru_cache(maxsize=4)
def _judged(targets: tuple[Target, ...], kernel: KernelSpec, launch: Launch) -> Judgement:
    return check([launch], [target.device for target in targets], kernel, driver=targets[0].revision)[0]


def _findings(request: Request) -> tuple[Judgement, list[Finding]]:
    judgement = _judged((request.target,), request.kernel, request.launch)
    return judgement, [finding for finding in judgement.findings if isinstance(finding, Finding)]


def _worst_run(request: Request) -> Dispatch:
    """Of the kernels that fare worst, the usual one: at SIMD16, and without SLM."""
    case = min(_findings(request)[1][0].cases, key=lambda case: (-case.kernel.simd, case.kernel.uses_slm))
    return Dispatch.of(simulate(*case, request.launch))


def _badge(fate: Fate) -> Markup:
    kind = "runs" if fate.clean else "hazard" if fate.verdict == "runs" else "fails"
    return tag("strong", fate.verdict if kind != "hazard" else "runs with a hazard", class_=f"badge {kind}")


def _sizes(launch: Launch, asked: Launch) -> str:
    return joined(
        f"local {show(launch.local_size)}",
        launch.global_size != asked.global_size and f"global {show(launch.global_size)}",
        by=", ",
    )


def verdict(request: Request) -> Markup:
    judgement, findings = _findings(request)
    reasons = [
        tag(
            "p",
            len(findings) > 1 and tag("b", f"{f.fate.label.capitalize()} on {f.where}. "),
            worded(f.to_dict()["reason"]),
            class_="reason",
        )
        for f in findings
    ]
    remedies = [
        tag("a", f"Try {_sizes(each, request.launch)}", href=request.with_sizes(each), class_="button")
        for each in judgement.working
    ]
    command = shlex.join(request.command)
    return markup_of(
        tag("h2", _badge(findings[0].fate), " ", tag("span", f"{request.launch} under {request.target}")),
        *reasons,
        *(tag("p", worded(line), class_="advice") for line in judgement.advice),
        tag("p", *remedies, class_="buttons") if remedies else None,
        tag(
            "p",
            tag("code", unbroken_flags(command)),
            tag("button", "Copy", type="button", data_copy=command),
            class_="command",
        ),
    )


def _figures(drawings: list[Drawing], name: str, beside: Markup | None = None) -> Markup:
    return tag(
        "div",
        *(tag("figure", svg_of(each, f"{name}-{n}")) for n, each in enumerate(drawings)),
        beside,
        class_="figures",
    )


def pictures(request: Request) -> Markup:
    run = _worst_run(request)
    _, facts, *walkers = dispatch_report(run, words=True).blocks
    assert isinstance(facts, Outline)
    return markup_of(
        tag("h2", "What runs ", tag("small", worded(f"for a kernel of {run.kernel}"))),
        _figures(launch_drawings(run), "launch") if run.executions else tag("p", "No thread starts."),
        tag("div", blocks_html(facts.points), class_="facts"),
        tag("details", tag("summary", "The walkers' words and fields"), blocks_html(walkers)) if walkers else None,
    )


def sizes(request: Request) -> Markup:
    if 0 in request.launch.global_size:
        return Markup()
    target, launch = request.target, request.launch
    asking = partial(
        suggest,
        launch.global_size,
        target.device,
        request.kernel,
        driver=target.revision,
        offset=launch.offset,
        count=_MOST_SUGGESTED,
    )
    found = asking()
    # Rounding up in three dimensions has too many shapes to try between two keystrokes.
    if pads := len(launch.global_size) < 3 and not any(c.worst.lane_use >= FAIR_LANE_USE for c in found.candidates):
        found = asking(pad=True)

    def launch_of(candidate: Candidate) -> Launch:
        return Launch(candidate.global_size, candidate.local_size, launch.offset)

    rows = [
        [
            tag("a", _sizes(launch_of(c), launch), href=request.with_sizes(launch_of(c))),
            percent(c.worst.lane_use),
            percent(c.worst.thread_use),
        ]
        for c in found.candidates
    ]
    drawings = sizes_drawings(found, lambda candidate: request.with_sizes(launch_of(candidate))) if rows else []
    table = tag("div", blocks_html([Table(["suggested", "lane use", "thread use"], rows)])) if rows else None
    report = suggest_report(found, pads)
    return markup_of(
        tag("h2", "Other local sizes"),
        blocks_html(report.blocks[:1] if rows else report.notes[:1]),
        _figures(drawings, "sizes", table),
    )


def gpus(request: Request) -> Markup:
    targets = tuple(select_targets("all", request.target.revision, real_parts=True))
    judgement = _judged(targets, request.kernel, request.launch)
    worst = {target: finding.fate for finding in reversed(judgement.findings) for target in finding.targets}
    families = [
        tag(
            "div",
            tag("dt", codename),
            tag(
                "dd",
                *(
                    tag("a", f"{t.device} ", _badge(worst[t]), href=address({**request.form, **target_fields(t)}))
                    for t in same
                ),
            ),
        )
        for codename, same in groupby(targets, lambda target: target.gpu.codename)
    ]
    return markup_of(
        tag("h2", "On every GPU ", tag("small", f"under Beignet {request.target.driver}")),
        tag("dl", *families, class_="gpus"),
    )
