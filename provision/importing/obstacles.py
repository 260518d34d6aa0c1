"""Says why the author's own stack will not do, as the two facts that clash."""

from provision.catalog import Source
from provision.importing.candidates import Candidates
from provision.plan.compatibility import Conflict


def obstacle(candidates: Candidates) -> Conflict:
    request = candidates.request
    if not candidates.authors:
        return _never_built(candidates)
    runnable = list(filter(candidates.runs, candidates.authors))
    served = list(filter(request.has_allowed_source, runnable))
    build = min(served or runnable or candidates.authors, key=candidates.preference)
    if runnable and not served:
        left_out = build.source == Source.PYTORCH and build.source not in request.sources
        cause = "PROVISION_TORCH_INDEX=none leaves that index out." if left_out else "--source names another."
        return Conflict(f"{build} cannot be had from the sources in use.", (cause,))
    return next(request.conflicts(build), None) or Conflict(
        f"{build.framework} {build.version} cannot be had for the file's Python.",
        (f"{build} is known for Python {build.pythons}.",),
    )


def _never_built(candidates: Candidates) -> Conflict:
    intent = candidates.intent
    subject = f"{intent.framework} {intent.version.pinned}" if intent.version.pinned else intent.framework
    builds = [build for build in candidates.builds if intent.version.allows(build.version)]
    if not builds:
        versions = sorted({build.version for build in candidates.builds})
        near = " and ".join(str(version) for version in versions if intent.version.touches(version))
        known = near or " to ".join(map(str, versions[:1] + versions[-1:])) or "none for this platform"
        which = subject if intent.version.pinned else f"{subject} in the file's range"
        return Conflict(f"provision knows no build of {which}.", (f"It knows {known}.",))
    cudas = ", ".join(map(str, sorted({build.cuda for build in builds if build.cuda})))
    cuda = intent.pinned_cuda
    variant = "the CPU" if intent.on_cpu else f"CUDA {cuda.series}" if cuda else "the file's CUDA"
    return Conflict(
        f"provision knows no build of {subject} for {variant}.",
        (f"It knows those for CUDA {cudas}." if cudas else "It knows only those for the CPU.",),
    )
