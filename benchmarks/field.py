"""The field trial: installs other people's repositories with provision and with a peer, and runs them.

    python benchmarks/field.py DIR

DIR holds the checkouts, and `list.tsv` with the columns `folder`, `set`, `repository`, `script` and `help`
(yes or no). The checkouts are not changed. docs/field-trial.md has the method.
"""

import argparse
import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from trial.git_copies import GitCopies
from trial.hosts import remove_other_hosts
from trial.offline import OFFLINE
from trial.peer import install_with_peer
from trial.session import Attempt, Finished, OutOfTime

from provision.core import settings

PARTS = Path(__file__).resolve().with_name("trial")
TYPED = ("--from", ".", "--upgrade", "--gpu", "H100", "--driver", "570")
MOST_COMMANDS = 6
# A script may compile CUDA code as it starts.
JUDGE_SECONDS = 400
_ACTIVATED = (
    "bash",
    "-c",
    'for one in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$one" 2>&-; done; exec "$@"',
    "-",
)
_AFTER_LOCKING = re.compile(r"Installing |Checking the environment")
_COMMAND = re.compile(r"provision (create( --\S+( '[^']+'| [^-\s]\S*)?)+|remove( \S+)+|run -- .*)$")
_NOT_SERVED = re.compile(r"No candidates were found|404 Not Found|does not exist \(perhaps")
_NEEDS_FILE = re.compile(
    r"^(FileNotFoundError|hydra\.errors\.MissingConfigException): "
    r"|assert os\.path\.(is|exists).*\nAssertionError",
    re.MULTILINE,
)
_NEEDS_NETWORK = re.compile(
    r"Temporary failure in name resolution|Network is unreachable|Internet connection|load it from .https:"
)
_NEEDS_HOST = re.compile(
    r"turns off its maker's wheels|The README gets [\w-]+ (with|from)|A git submodule is empty"
    r"|its setup.py downloads|comes? from git|not our ref"
)
# A parser with no --help, or with a fault in its own text, has been reached all the same.
_REACHED_PARSER = re.compile(r": error: (.*--help|the following arguments are required)|, in format_help\n")
_NEEDS_GPU = re.compile(r"no NVIDIA driver|No CUDA GPUs|libcuda\.so|assert torch\.cuda\.is_available")


@dataclass
class Outcome:
    folder: str
    tool: str
    commit: str = ""
    result: str = ""
    detail: str = ""
    lock_seconds: float | None = None
    typed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


@contextmanager
def fresh_attempt(checkout: Path, log: Path, seconds: float, copies: GitCopies) -> Iterator[Attempt]:
    """Its folder is beside the cache, so that files are linked. It is deleted with the environment."""
    cache = settings.cache_dir()
    cache.mkdir(parents=True, exist_ok=True)
    log.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(prefix="field-", dir=cache.parent) as name:
        kept = ("PATH", "LANG", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "HTTPS_PROXY", "https_proxy")
        variables = {name: os.environ[name] for name in kept if name in os.environ} | {
            **{f"PROVISION_{source}": "none" for source in ("TORCH_INDEX", "PYG_INDEX", "VENDOR_WHEELS")},
            "HOME": name,
            "PIP_CONFIG_FILE": os.devnull,
            **copies.variables(),
            "PROVISION_CACHE_DIR": str(cache),
            "UV_CACHE_DIR": str(cache / "wheels"),
            "UV_SYSTEM_CERTS": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "MAMBA_ROOT_PREFIX": str(cache.parent / "field-mamba"),
            # As on the target, so that the peer too takes a build for CUDA.
            "CONDA_OVERRIDE_CUDA": "12.8",
        }
        copy = shutil.copytree(checkout, Path(name, checkout.name), symlinks=True)
        yield Attempt(copy, Path(name, "env"), log, variables, seconds)


def install_with_provision(attempt: Attempt, outcome: Outcome, verb: str, copies: GitCopies) -> Finished:
    """Types the first command, and then each that provision gives."""
    words = [verb, *TYPED]
    variables = {name: value for name, value in attempt.variables.items() if name != "CONDA_OVERRIDE_CUDA"}
    while True:
        outcome.typed.append(shlex.join(words))
        flags = [] if "--json" in words else ["--json"]
        done = attempt.run(sys.executable, PARTS / "offline.py", *words, *flags, variables=variables)
        answer = json.loads(done.output or "{}")
        if not done.code:
            attempt.prefix = Path(answer.get("prefix", attempt.prefix))
            return done
        failed = [row for row in (answer.get("check") or {}).get("checks", ()) if row["status"] == "fail"]
        error = answer.get("error", {})
        outcome.detail = error.get("summary") or "; ".join(
            f"{row['name']}: {row['detail']}" for row in failed
        )
        fetch = error.get("fix", "").rpartition("\n")[2]
        if fetch.startswith("git ") and fetch not in outcome.typed:
            outcome.typed.append(fetch)
            if attempt.run(*OFFLINE, *shlex.split(fetch), variables=variables).code:
                return done
            continue
        hinted = (_COMMAND.search(row.get("fix", "")) for row in (error, *failed))
        command = error.get("command") or next((found[0] for found in hinted if found), "")
        words = [word for word in shlex.split(command)[1:] if word != "--json"]
        if "://" in command and not copies.serve(command):
            outcome.result = "needs another host"
            return done
        if words[:1] == ["run"] and shlex.join(words) not in outcome.typed:
            outcome.typed.append(shlex.join(words))
            ran = attempt.run(*OFFLINE, sys.executable, "-m", "provision", *words, variables=variables)
            if ran.code:
                return ran
            words, is_new = [verb], True
        else:
            is_new = words[:1] in ([verb], ["remove"]) and shlex.join(words) not in outcome.typed
        if not is_new or len(outcome.typed) >= MOST_COMMANDS:
            return done


def lock_seconds(history: Sequence[Finished]) -> float:
    """From the start of the last command to its first step after locking."""
    last = history[-1]
    return round(next((at for at, line in last.messages if _AFTER_LOCKING.match(line)), last.seconds), 1)


def judge(attempt: Attempt, row: Mapping[str, str], outcome: Outcome) -> None:
    attempt.seconds_left = JUDGE_SECONDS
    variables = {**attempt.variables, "PATH": f"{attempt.prefix}/bin:/usr/bin:/bin"}
    variables["CONDA_PREFIX"] = str(attempt.prefix)
    command = (*OFFLINE, *_ACTIVATED, attempt.prefix / "bin" / "python", PARTS / "judge.py")
    done = attempt.run(*command, row["script"], row["help"], variables=variables)
    script = Path(row["script"])
    readme = "".join(
        path.read_text(errors="replace") for path in attempt.checkout.glob("[Rr][Ee][Aa][Dd]*.md")
    )
    for folder in script.parents[:-1]:
        if (
            done.code
            and not _NEEDS_NETWORK.search(done.errors)
            and not _REACHED_PARSER.search(done.errors)
            and (folder == script.parent or re.search(rf"\bcd +(\S*/)?{re.escape(folder.name)}\b", readme))
        ):
            inside, name = replace(attempt, checkout=attempt.checkout / folder), script.relative_to(folder)
            done = inside.run(*command, name, row["help"], variables=variables)
    outcome.detail = _last_line(done) if done.code else ""
    if not done.code or _REACHED_PARSER.search(done.errors):
        outcome.result = "no H100 code" if "H100 code: False" in done.output else "works"
    elif outcome.tool == "peer" and _lacks_removed_package(outcome):
        outcome.result = "needs another host"
    elif _NEEDS_FILE.search(done.errors):
        outcome.result = "needs a data file"
    elif _NEEDS_NETWORK.search(done.errors):
        outcome.result = "needs a download"
    elif _NEEDS_GPU.search("".join(done.errors.splitlines()[-3:])):
        outcome.result = "needs a GPU"
    else:
        outcome.result = "false Ready" if outcome.tool == "provision" else "script fails"


def _lacks_removed_package(outcome: Outcome) -> bool:
    missing = re.findall(r"(?:No module named '|cannot start without )(\w+)", outcome.detail)
    addresses = " ".join(line for line in outcome.removed if "://" in line).lower()
    return any(name.lower().replace("_", "") in re.sub("[-_]", "", addresses) for name in missing)


def try_one(row: Mapping[str, str], tool: str, options: argparse.Namespace) -> Outcome:
    checkout, outcome = options.dir / row["folder"], Outcome(row["folder"], tool)
    commit = ["git", "-C", checkout, "rev-parse", "--short=10", "HEAD"]
    outcome.commit = subprocess.check_output(commit, text=True).strip()
    log, copies = options.out / f"{row['folder']}.{tool}.log", GitCopies(options.git or options.dir / "git")
    with fresh_attempt(checkout, log, options.seconds, copies) as attempt:
        outcome.removed = remove_other_hosts(attempt.checkout, copies)
        try:
            try:
                if tool == "peer":
                    done = install_with_peer(attempt)
                else:
                    verb = "lock" if options.lock_only else "create"
                    done = install_with_provision(attempt, outcome, verb, copies)
            finally:
                outcome.lock_seconds = lock_seconds(attempt.history) if tool == "provision" else None
            if done.code:
                is_unserved = _NOT_SERVED.search(done.output if tool == "provision" else done.errors)
                outcome.result = outcome.result or ("not served" if is_unserved else "fails")
                outcome.detail = outcome.detail or _last_line(done)
                if _lacks_removed_package(outcome) or _NEEDS_HOST.search(done.output + done.errors):
                    outcome.result = "needs another host"
            elif options.lock_only:
                outcome.result = "locks"
            else:
                judge(attempt, row, outcome)
        except OutOfTime:
            outcome.result, outcome.detail = "not finished", _last_line(attempt.history[-1])
    return outcome


def _last_line(done: Finished) -> str:
    return "".join(done.errors.strip().splitlines()[-1:]).strip()[:300]


def print_table(rows: Sequence[Mapping[str, str]], folder: Path) -> None:
    totals = {"provision": Counter[str](), "peer": Counter[str]()}
    print("| Repository | Commit | provision | Lock, s | Peer | Lines removed |\n|---|---|---|---|---|---|")
    for row in rows:
        paths = {tool: folder / f"{row['folder']}.{tool}.json" for tool in totals}
        found = {
            tool: Outcome(**json.loads(path.read_text())) for tool, path in paths.items() if path.exists()
        }
        for tool, outcome in found.items():
            totals[tool][outcome.result] += 1
        ours, peers = (found.get(tool, Outcome(row["folder"], tool, result="not run")) for tool in totals)
        cells = [row["repository"], ours.commit or peers.commit, ours.result, ours.lock_seconds or ""]
        print("|", " | ".join(map(str, [*cells, peers.result, len(ours.removed or peers.removed)])), "|")
    for tool, counts in totals.items():
        print(f"\n{tool}:", ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "not run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dir", type=Path, metavar="DIR")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="sets or folders")
    parser.add_argument("--tool", choices=("provision", "peer"), help="by default both")
    parser.add_argument("--lock-only", action="store_true", help="type `lock` for `create`")
    parser.add_argument("--seconds", type=float, default=240, help="the limit for one installation")
    parser.add_argument("--out", type=Path, help="for logs and results, which are not repeated; DIR/results")
    parser.add_argument("--git", type=Path, help="bare clones, as OWNER/NAME.git, for GitHub; DIR/git")
    options = parser.parse_args()
    options.out = (options.out or options.dir / "results").resolve()
    options.out.mkdir(parents=True, exist_ok=True)
    with (options.dir / "list.tsv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    rows = [row for row in rows if not options.only or {row["set"], row["folder"]} & set(options.only)]
    tools = ["provision"] if options.lock_only else [options.tool] if options.tool else ["provision", "peer"]
    for row, tool in ((row, tool) for row in rows for tool in tools):
        if not (path := options.out / f"{row['folder']}.{tool}.json").exists():
            outcome = try_one(row, tool, options)
            path.write_text(json.dumps(asdict(outcome), indent=1))
            said = (row["folder"], tool, outcome.result, outcome.lock_seconds, outcome.detail)
            print(*said, sep="\t", file=sys.stderr, flush=True)
    print_table(rows, options.out)


if __name__ == "__main__":
    main()
