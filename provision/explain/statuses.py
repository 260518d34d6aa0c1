"""Turns the table of NVIDIA's status codes into patterns for the messages that libraries print."""

from collections.abc import Iterator, Mapping, Sequence

Status = Mapping[str, str]
_WHOLE = r"\b(?![.:/]\d)"


def exact_patterns(statuses: Sequence[Status]) -> Iterator[str]:
    for status in statuses:
        if "text" in status:
            if "cuda" in status:
                yield rf"Error (?P<code>{_numbers([status])}): {status['text']}"
            yield rf"\b{status['text']}"
        if "said" in status:
            yield rf"@CUDASAYS{status['said']}\b"
        for name in status.get("names", "").split():
            yield rf"{name}\b(?!' (?:undeclared|was not declared)|\" is undefined|\s=\s\d)"
    if numbers := _numbers(statuses):
        yield rf"@CUDACALL@RETURNED(?P<code>{numbers}){_WHOLE}"


def hints(statuses: Sequence[Status]) -> Iterator[str]:
    if numbers := _numbers(statuses):
        yield rf"@CUDACODE(?P<code>{numbers}){_WHOLE}"
        # Smaller numbers could be exit codes or errno values.
        if large := "|".join(number for number in numbers.split("|") if int(number) > 200):
            yield rf"@STATUS(?P<code>{large}){_WHOLE} AND \bcuda"
    if numbers := _numbers(statuses, "nvml"):
        yield rf"\bnvml(?:Init\w*)?@RETURNED(?:{numbers}){_WHOLE}"


def _numbers(statuses: Sequence[Status], library: str = "cuda") -> str:
    return "|".join(number for status in statuses for number in status.get(library, "").split())
