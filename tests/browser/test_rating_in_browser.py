"""Three experts rate by keyboard in each mode. The expected figures come from the formulas, with no library."""

from itertools import combinations
from math import comb

import pytest
from playwright.sync_api import expect

# What each expert thinks of pairs 1 to 6: Win, Tie or Lose for Text A, or ? for cannot judge.
OPINIONS = {"direct": ["WWWLTW", "WWTLLW", "WLWLT?"], "rubric": ["LLTWLL", "LTTWLL", "LLWW?L"]}
# The rubric's rows that the better and the worse text cover: fewer items can be worth as much, or more.
TICKS = {"better": ({1}, {0}), "same": ({1, 2}, {0, 6, 10})}
EXPERTS = ["rater_zhao", "rater_qian", "rater_sun"]


def fleiss(opinions):
    items = [votes for votes in zip(*opinions, strict=True) if "?" not in votes]
    observed = sum(a == b for votes in items for a, b in combinations(votes, 2)) / (3 * len(items))
    chance = sum((sum(votes.count(kind) for votes in items) / (3 * len(items))) ** 2 for kind in "WTL")
    return (observed - chance) / (1 - chance)


def cohen(one, other, power):
    both = [("LTW".index(a), "LTW".index(b)) for a, b in zip(one, other, strict=True) if "?" not in a + b]
    observed = sum(abs(a - b) ** power for a, b in both if a != b)
    chance = sum(abs(a - b) ** power for a, _ in both for _, b in both if a != b) / len(both)
    return 1 - observed / chance


def alpha(opinions):
    items = ["".join(votes).replace("?", "") for votes in zip(*opinions, strict=True)]
    observed = sum(a != b and 1 / (len(votes) - 1) for votes in items for a, b in combinations(votes, 2))
    pooled = "".join(items)
    return 1 - observed / (sum(a != b for a, b in combinations(pooled, 2)) / (len(pooled) - 1))


def create_study(page, site, mode):
    sheet = "\n".join(["输入,文本A,文本B", *(f"病例{n},甲{n}咳嗽,乙{n}咳嗽" for n in range(1, 7))])
    page.goto(f"{site.url}/studies/new/sheet/")
    page.set_input_files("[name=file]", {"name": "对.csv", "mimeType": "text/csv", "buffer": sheet.encode("gb18030")})
    page.fill("[name=title]", mode)
    page.select_option("[name=rubric]", label="直接比较" if mode == "direct" else "肺癌病例评分表（重建版）")
    for name in EXPERTS:
        page.get_by_label(name).check()
    page.get_by_role("button", name="抽取文本对").click()
    page.get_by_role("button", name="开始盲评").click()
    expect(page.locator("h1")).to_contain_text("评分中")


def enter(page, mode, opinions, position):
    """Give the opinion on whichever pair is shown. Returns the key that saves it."""
    expect(page.locator("#position")).to_contain_text(f"第 {position} 对")
    source, number, *_ = page.inner_text("#left")
    opinion = opinions[int(number) - 1]
    left_wins = (opinion == "W") == (source == "甲")
    if opinion == "?":
        return "0"
    if mode == "direct":
        return "2" if opinion == "T" else "1" if left_wins else "3"
    left, right = TICKS["same"] if opinion == "T" else TICKS["better"][:: 1 if left_wins else -1]
    for row in range(max(left | right) + 1):
        for key in ["ArrowLeft"] * (row in left) + ["ArrowRight"] * (row in right) + ["ArrowDown"]:
            page.keyboard.press(key)
    expect(page.locator("output")).to_have_text(["6", "6"] if opinion == "T" else ["3", "2"][:: 1 if left_wins else -1])
    return "Enter"


def survive_a_network_drop(page, key):
    page.keyboard.press("q")
    page.keyboard.press("c")
    page.keyboard.type("剂量 123 有误")
    page.keyboard.press("Escape")
    texts, totals = page.locator(".text").all_inner_texts(), page.locator("output").all_inner_texts()
    page.context.set_offline(True)
    page.keyboard.press(key)
    expect(page.locator("#toast")).to_be_visible()
    page.context.set_offline(False)
    page.reload()
    expect(page.locator("[name=comment]")).to_have_value("剂量 123 有误")
    expect(page.locator("[name=left_unsafe]")).to_be_checked()
    assert (page.locator(".text").all_inner_texts(), page.locator("output").all_inner_texts()) == (texts, totals)


def cells(page, section):
    return [row.split("\t") for row in page.locator(f"#{section} tbody tr").all_inner_texts()]


def rate(page, mode, opinions, positions, link):
    page.get_by_role("link", name="杏林").press("Enter")
    page.get_by_role("row", name=mode).get_by_role("link", name=link).press("Enter")
    for position in positions:
        page.wait_for_url(f"**/rate/{position}/")
        key = enter(page, mode, opinions, position)
        if opinions == OPINIONS[mode][0] and position == 2:
            survive_a_network_drop(page, key)
        page.keyboard.press(key)
    page.wait_for_url("**/answers/" if position == len(opinions) else f"**/rate/{position + 1}/")


def check_results(organiser, mode, opinions):
    organiser.get_by_role("link", name="盲评", exact=True).click()
    organiser.get_by_role("link", name=mode).click()
    organiser.get_by_role("button", name="结束并查看结果").click()
    expect(organiser.locator("#unsafe")).to_contain_text("剂量 123 有误")

    for row, letters in zip(cells(organiser, "outcomes"), [*opinions, "".join(opinions)], strict=True):
        judged = len(letters.replace("?", ""))
        shares = [f"{letters.count(kind) / judged:.0%} ({letters.count(kind)})" for kind in "WTL"]
        assert [cell.strip() for cell in row[-5:]] == [*shares, str(letters.count("?")), "0"]
    leads = [votes.count("W") - votes.count("L") for votes in zip(*opinions, strict=True)]
    won, lost = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    p = min(1, 2 * sum(comb(won + lost, count) for count in range(min(won, lost) + 1)) / 2 ** (won + lost))
    assert cells(organiser, "sign-test")[0][:4] == [str(won), str(leads.count(0)), str(lost), f"{p:.3f}"]
    figures = [float(row[2]) for row in cells(organiser, "agreement")[:2]]
    assert figures == pytest.approx([fleiss(opinions), alpha(opinions)], abs=6e-4)
    kappas = [cohen(one, other, power) for one, other in combinations(opinions, 2) for power in (0, 1, 2)]
    assert [float(row[3]) for row in cells(organiser, "cohen")] == pytest.approx(kappas, abs=6e-4)
    with organiser.expect_download() as download:
        organiser.get_by_role("link", name="导出 Excel").click()
    assert download.value.path().read_bytes().startswith(b"PK")


def test_three_experts_rate_in_each_mode_and_the_results_match_the_formulas(site, sign_in):
    site.add_users(study_organiser=["researcher"], **dict.fromkeys(EXPERTS, ("expert",)))
    organiser = sign_in("study_organiser")
    organiser.on("dialog", lambda dialog: dialog.accept())
    for mode in OPINIONS:
        create_study(organiser, site, mode)
    for index, name in enumerate(EXPERTS):
        # The last expert stops after two pairs, and resumes in another browser.
        sittings = {"开始评分": range(1, 3), "继续评分": range(3, 7)} if index == 2 else {"开始评分": range(1, 7)}
        for link, positions in sittings.items():
            page = sign_in(name)
            for mode, opinions in OPINIONS.items():
                rate(page, mode, opinions[index], positions, link)
            page.close()
    for mode, opinions in OPINIONS.items():
        check_results(organiser, mode, opinions)
