"""What a doctor may answer: a T, N and M, and a stage group that they allow. An unknown category is ""."""

from functools import cache
from itertools import product

from ml.contract import Json
from ml.messages import InputError, gettext_noop
from ml.staging import groups

NO_STAGE: Json = dict.fromkeys(("stage", "substage", "t", "n", "m"))


def group_of(output: Json) -> str:
    """The most exact stage that an answer gives."""
    return output.get("substage") or output.get("stage") or ""


def tnm_of(output: Json) -> str:
    return " ".join(output[letter] for letter in "tnm" if output.get(letter))


def describe(output: Json) -> str:
    group, tnm = group_of(output), tnm_of(output)
    return f"{group} ({tnm})" if group and tnm else group or "–"


def _lineage(group: str) -> list[str]:
    """IA2 is also IA and I."""
    stage = groups.stage_of(group)
    return [group[:length] for length in range(len(stage or group), len(group) + 1)]


def group_choices(edition: int) -> list[str]:
    return list(dict.fromkeys(each for group in groups.substages(edition) for each in _lineage(group)))


def allowed_groups(t: str, n: str, m: str, edition: int) -> set[str]:
    """An unknown category could be any, so it rules nothing out."""
    known = groups.CATEGORIES[edition]
    cases = [(t, n, each) for each in ([m] if m else known["M"])]
    cases += [(each, "N0", m) for each in ("TX", "Tis") if t in ("", each) and n in ("", "NX", "N0")]
    return {each for case in cases for group in groups.possible_groups(*case, edition) for each in _lineage(group)}


@cache
def regrouping() -> dict[int, dict[str, tuple[str, str]]]:
    """For the review page: by edition and "T N M", the group that follows and all that are allowed."""
    return {
        edition: {
            " ".join(tnm): (groups.group(*tnm, edition) or "", " ".join(sorted(allowed_groups(*tnm, edition))))
            for tnm in product(("", *known["T"]), ("", *known["N"]), ("", *known["M"]))
        }
        for edition, known in groups.CATEGORIES.items()
    }


def staged(t: str, n: str, m: str, group: str, edition: int) -> Json:
    """The keys of an output line that a doctor confirms."""
    if not group:
        raise InputError(gettext_noop("Choose a stage, or say that no stage applies."))
    known = groups.CATEGORIES[edition]
    exist = all(value in ("", *known[letter]) for letter, value in zip("TNM", (t, n, m), strict=True))
    if not exist or group not in allowed_groups(t, n, m, edition):
        raise InputError(
            gettext_noop("This stage does not fit this T, N and M in edition %(edition)s. Correct one of them."),
            edition=edition,
        )
    return {"stage": groups.stage_of(group), "substage": group, "t": t or None, "n": n or None, "m": m or None}
