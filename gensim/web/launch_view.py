"""The parts of the answer about one launch, the verdict first and then the slower ones."""

import shlex
from collections import defaultdict
from functools import lru_cache, partial

from device_tables import Target
from device_tables.selection import select_targets
from gensim.advice.remedy import FAIR_LANE_USE
from gensim.launch import KernelSpec, Launch
from gensim.output.blocks import Table
from gensim.output.wording import percent, show
from gensim.simulation import simulate
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Finding, Judgement
from gensim.tools.dispatch.dispatching import Dispatch
from gensim.tools.dispatch.picture import launch_drawings
from gensim.tools.dispatch.report import facts_of, walker_blocks
from gensim.tools.suggest.picture import sizes_drawings
from gensim.tools.suggest.ranking import Candidate, suggest
from gensim.tools.suggest.report import advice_for

from .form import Request, address, target_fields
from .rendering import Link, render

_MOST_SUGGESTED = 6


@lru_cache(maxsize=4)
def _judged(targets: tuple[Target, ...], kernel: KernelSpec, launch: Launch) -> Judgement:
    return check(
        [launch], [target.device for target in targets], kernel, driver=targets[0].revision
    )[0]


def _findings(request: Request) -> tuple[Judgement, list[Finding]]:
    judgement = _judged((request.target,), request.kernel, request.launch)
    return judgement, [finding for finding in judgement.findings if isinstance(finding, Finding)]


def _worst_run(request: Request) -> Dispatch:
    """Simulates the most usual of the kernels that fare worst: at SIMD16 if it can be, and without
    SLM.
    """
    case = min(
        _findings(request)[1][0].cases, key=lambda case: (-case.kernel.simd, case.kernel.uses_slm)
    )
    return Dispatch.of(simulate(*case, request.launch))


def _link_to(launch: Launch, request: Request) -> Link:
    """Leads to the request with other sizes, and names those that change."""
    text = f"local {show(launch.local_size)}"
    if launch.global_size != request.launch.global_size:
        text += f", global {show(launch.global_size)}"
    return Link(text, request.with_sizes(launch))


def verdict(request: Request) -> str:
    judgement, findings = _findings(request)
    return render(
        "verdict.html",
        request=request,
        findings=findings,
        advice=judgement.advice,
        remedies=[_link_to(launch, request) for launch in judgement.working],
        command=shlex.join(request.command),
    )


def pictures(request: Request) -> str:
    run = _worst_run(request)
    return render(
        "pictures.html",
        kernel=run.kernel,
        drawings=launch_drawings(run) if run.executions else [],
        facts=facts_of(run),
        walkers=walker_blocks(run, words=True),
    )


def sizes(request: Request) -> str:
    target, launch = request.target, request.launch
    if 0 in launch.global_size:
        return ""
    ranked = partial(
        suggest,
        launch.global_size,
        target.device,
        request.kernel,
        driver=target.revision,
        offset=launch.offset,
        count=_MOST_SUGGESTED,
    )
    found = ranked()
    # Rounding up in three dimensions has too many shapes to try between two keystrokes.
    if pads := len(launch.global_size) < 3 and not any(
        c.worst.lane_use >= FAIR_LANE_USE for c in found.candidates
    ):
        found = ranked(pad=True)

    def link_to(candidate: Candidate) -> Link:
        return _link_to(Launch(candidate.global_size, candidate.local_size, launch.offset), request)

    rows = [
        [link_to(c), percent(c.worst.lane_use), percent(c.worst.thread_use)]
        for c in found.candidates
    ]
    return render(
        "sizes.html",
        advice=advice_for(found, pads),
        suggested=Table(["suggested", "lane use", "thread use"], rows),
        drawings=sizes_drawings(found, lambda candidate: link_to(candidate).address),
    )


def gpus(request: Request) -> str:
    targets = tuple(select_targets("all", request.target.revision, real_parts=True))
    judgement = _judged(targets, request.kernel, request.launch)
    worst = {
        target: finding.fate
        for finding in reversed(judgement.findings)
        for target in finding.targets
    }
    families = defaultdict(list)
    for target in targets:
        link = Link(target.device, address({**request.form, **target_fields(target)}))
        families[target.gpu.codename].append((link, worst[target]))
    return render("gpus.html", driver=request.target.driver, families=families)
