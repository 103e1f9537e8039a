"""A table of ratings as people type it: one row for each item and rater."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from decimal import Decimal
from pathlib import Path

from ml.messages import InputError, gettext_noop
from ml.tables import read_columns

Rating = tuple[Hashable, Hashable, Hashable]  # item, rater, category

_COLUMNS = {
    "item": ("item", "item id", "条目", "项目", "题目", "题号", "样本", "样本编号"),
    "rater": ("rater", "rater id", "评分者", "评分人", "评价者", "评审人", "专家"),
    "rating": ("rating", "评分", "评价", "评级", "评分结果"),
}
_MISSING = {"", "cannotjudge", "can'tjudge", "n/a", "na", "nan", "null", "无法判断", "不能判断", "无法评价"}
_SCALES = (
    ("lose", "tie", "win"),
    ("loss", "tie", "win"),
    ("left", "tie", "right"),
    ("负", "平", "胜"),
    ("输", "平", "赢"),
    ("左", "平", "右"),
)
_NUMBER = re.compile(r"[+-]?\d{1,15}(?:\.\d{1,15})?")


def read_ratings(path: Path) -> list[Rating]:
    """The ratings, without the missing ones. Case, width and spaces are ignored, and 2.0 is the category 2."""
    seen: dict[tuple[str, str], tuple[str, int]] = {}
    rater_names: dict[str, str] = {}
    category_names: dict[str, str] = {}
    for row in read_columns(path, _COLUMNS, _COLUMNS):
        item, rater, category = (_key(row.values[field]) for field in _COLUMNS)
        if category.replace("_", "") in _MISSING:
            continue
        if not (item and rater):
            raise InputError(gettext_noop("Row %(row)s has a rating but no item or no rater."), row=row.number)
        if _NUMBER.fullmatch(category):
            category = f"{Decimal(category).normalize():f}"
        else:
            category = category_names.setdefault(category, row.values["rating"].casefold())
        rater = rater_names.setdefault(rater, row.values["rater"])
        earlier, earlier_row = seen.setdefault((item, rater), (category, row.number))
        if earlier != category:
            raise InputError(
                gettext_noop("Row %(row)s gives a different rating from row %(other)s for the same item and rater."),
                row=row.number,
                other=earlier_row,
            )
    if not seen:
        raise InputError(gettext_noop("The file has no ratings."))
    return [(item, rater, category) for (item, rater), (category, _) in seen.items()]


def known_order(categories: Sequence[Hashable]) -> Sequence[Hashable] | None:
    """The categories from low to high, if they are numbers or belong to a scale such as lose, tie, win."""
    if all(_NUMBER.fullmatch(str(category)) for category in categories):
        return sorted(categories, key=lambda category: float(str(category)))
    return next((scale for scale in _SCALES if set(categories) <= set(scale)), None)


def _key(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
