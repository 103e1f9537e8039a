import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.cases import guards
from ml.cases.contradictions import DATES, SIDES, STAGE, contradictions
from ml.cases.corpus import read_descriptions
from ml.cases.fingerprints import Fingerprints
from ml.cases.guards import Guard, flaws
from ml.messages import InputError
from tests.ml.tiny_case_models import STARTER

REAL = [description.text for description in read_descriptions(STARTER)]
GUARD = Guard.of(REAL)
FRESH = "昨晚吃完火锅以后肚子绞痛，拉了三回稀便，喝热水也不管用，今早仍旧没有胃口。"


@given(st.sampled_from(REAL), st.data(), st.text(max_size=30), st.text(max_size=30))
def test_any_twenty_characters_of_a_record_are_caught(record, data, before, after):
    start = data.draw(st.integers(0, len(record) - 20))
    assert guards.COPIED in GUARD.leaks(before + record[start : start + 20] + after)


def test_a_shorter_shared_phrase_and_a_new_text_pass():
    assert GUARD.check(REAL[0][:12] + FRESH).reasons == []


def test_spacing_and_width_hide_no_copy():
    disguised = " ".join(REAL[0]).replace("，", ",").replace("C T", "ｃｔ")
    assert guards.COPIED in GUARD.leaks(disguised)


@pytest.mark.parametrize("row", range(10))
def test_a_record_with_scattered_changes_is_a_near_copy(row):
    changed = "".join("甲" if at % 10 == 9 else character for at, character in enumerate(REAL[row]))
    assert GUARD.leaks(changed) == [guards.NEAR_COPY]
    assert guards.NEAR_COPY in GUARD.leaks(FRESH * 3 + changed)


def test_distance_runs_from_a_copy_to_a_new_text():
    fingerprints = GUARD.fingerprints
    assert fingerprints.distance(REAL[0]) == 0
    assert fingerprints.distance(REAL[0], besides_itself=True) > 0.6 < fingerprints.distance(FRESH)


def test_records_beyond_the_first_chunk_are_guarded(monkeypatch, tmp_path):
    monkeypatch.setattr("ml.cases.fingerprints.RECORDS_AT_ONCE", 7)
    GUARD.fingerprints.save(tmp_path)
    assert all(Fingerprints.load(tmp_path).compare(record).copied for record in REAL)


def test_an_identifier_is_a_leak():
    assert GUARD.leaks(FRESH + "电话13812345678。") == [guards.IDENTIFIER]


def test_an_overlong_edit_is_refused():
    with pytest.raises(InputError, match="2000"):
        GUARD.check(FRESH * 100)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("咳嗽，咳嗽，咳嗽，" + FRESH, guards.LOOP),
        (FRESH + FRESH, guards.LOOP),
        (FRESH[:-1], guards.CUT_OFF),
        (FRESH + "但是。", guards.CUT_OFF),
        ("（" + FRESH, guards.CUT_OFF),
        ("咳嗽三天。", guards.SHORT),
    ],
)
def test_flaws(text, reason):
    assert flaws(text) == [reason]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("确诊左肺腺癌，行右肺上叶切除。", [SIDES]),
        ("CT示右肺下叶肿块，穿刺诊断为左肺鳞癌。", [SIDES]),
        ("左侧乳腺癌，病理为右乳浸润性癌。", [SIDES]),
        ("左肺中叶结节。", [SIDES]),
        ("左肺癌伴右肺转移癌，右侧胸腔积液。", []),
        ("左肺癌，未见右肺占位。", []),
        ("2月30日入院。", [DATES]),
        ("２０２３年１３月确诊。", [DATES]),
        ("2023年5月8日入院，2023-04-02出院。", [DATES]),
        ("男，35岁，吸烟40年。", [DATES]),
        ("2023年5月入院，2023年5月9日出院，2019年3月曾患肺炎，病程18月。", []),
        ("肺腺癌ⅠA期，伴多发骨转移。", [STAGE]),
        ("分期IV期，未见远处转移。", [STAGE]),
        ("I期肺癌，纵隔淋巴结转移。", [STAGE]),
        ("T2N0M0，肝转移。", [STAGE]),
        ("IIB期，肺门淋巴结转移，无脑转移。", []),
        ("IB期术后，两年后复查发现脑转移。", []),
        ("早期肺癌，会不会骨转移？", []),
        ("IV期，脑转移，骨扫描未见转移。", []),
        ("IV期肺癌，双肺多发病灶，头颅核磁未见转移。", []),
    ],
)
def test_contradictions(text, expected):
    assert contradictions(text) == expected


def test_what_the_pages_use_loads_no_torch():
    code = "import sys, ml.cases.guards, ml.cases.discovery, ml.cases.clinical; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=STARTER.parents[2]).returncode == 0
