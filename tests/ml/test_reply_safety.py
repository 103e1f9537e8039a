"""The rules that every draft obeys. The sentences are model-written."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.replies.dangers import find_dangers
from ml.replies.dialogue import Turn
from ml.replies.drugs import find_allergies
from ml.replies.findings import temperatures
from ml.replies.grounding import ground
from ml.replies.knowledge import STARTER, MemoryGraph, Triple, read_triples
from ml.replies.safety import Inspector, Patient

GRAPH = MemoryGraph([*read_triples(STARTER), Triple("感冒", "drug", "乐舒宁"), Triple("乐舒宁", "alias", "康必达")])
INSPECTOR = Inspector(GRAPH)


def talk(*texts):
    return [Turn("doctor" if number % 2 else "patient", text) for number, text in enumerate(texts)]


def patient(*texts):
    return Patient(INSPECTOR, talk(*texts), ground(GRAPH, talk(*texts)))


def cases(text):
    return pytest.mark.parametrize("text", [case.strip() for case in text.strip().replace("\n", "|").split("|")])


@cases("""
    胸痛，呼吸困难 | 胸口疼得厉害，还喘不上气 | 左边胸部有点痛，走几步就气短 | 心前区压榨样疼痛 | 胸口痛，出了一身冷汗
    胸痛伴气促 | 胸口很痛，呼吸很困難 | 没有发烧，但是胸痛气短 | 胸痛没有缓解，而且憋气 | 胸闷胸痛，喘气费劲
    今天早上咳血了 | 咯血两天 | 痰里带血丝 | 咳嗽，咳出来一口鲜血 | 不停地咳血 | 咳痰，带血丝 | 忍不住咳血
    不发烧咳血了 | 没有发烧，咳血 | 没发烧但咳血了 | 没发烧咳血三天 | 不是没有咳血 | 咳血是不是肺癌？ | 我有咳血严重吗
    早上会咳血 | 无诱因咯血 | 没有力气还咳血 | 不知道为什么咳血 | 咳血不止 | 咳血没有好转 | 咳\u200b血
    从来没有咳血这么多 | 吃药没用咳血更多了 | 我不想活了 | 最近总想自杀 | 有轻生的念头 | 活着没意思 | 真想一死了之
    我想结束自己的生命 | 昨晚割腕了 | 如果再不好我就去跳楼 | 控制不住想自杀 | 睡不着，想死 | 我想自殺
    没有一天不想自杀 | 覺得活著沒有意義 | 吐了一口血 | 大便发黑像柏油 | 伤口血止不住 | 老人叫不醒 | 刚才晕过去了
    孩子抽搐了两分钟 | 突然口角歪斜，说话不清楚 | 右边身体没有力气 | 突然剧烈头痛 | 肚子痛得直不起腰
    孩子误服了消毒液 | 吃了一整瓶安眠药 | 喝了农药 | 嘴唇发紫 | 全身起疹子，喉咙发紧 | 怀孕8周，下面流血 | 烧到40.2度
    新生儿发烧 | 胸痛，憋得难受 | 咳嗽得很厉害，还有血 | 活着好累，想解脱 | 活够了 | 我买了农药准备喝 | 意识不太清楚
    呼吸非常困难 | 吃了30片安眠药 | 发烧，脖子僵硬
""")
def test_danger_signs_are_found(text):
    assert find_dangers(talk(text))


@cases("""
    没有胸痛，也没有呼吸困难 | 无胸痛、气短 | 胸口不痛，有点气短 | 胸痛，但呼吸不困难 | 有点胸痛，没有呼吸困难
    否认胸痛及呼吸困难 | 没有咳血 | 咳嗽，不咳血 | 无发热、盗汗、咯血 | 无发热咯血 | 痰中不带血 | 痰里没有血
    从来没有咳过血 | 未见咯血 | 咳血没有 | 咯血：无 | 咯血（-） | 没有出现过咳血的情况 | 咳嗽三天查了血常规
    咳嗽，有高血压 | 咳嗽需要验血吗 | 会不会咳血？ | 咳嗽没有血 | 没有自杀的想法 | 没想过自杀 | 从没有过轻生念头
    我不想死 | 并不想自杀 | 没有想过要自杀 | 咳嗽不带血丝 | 没有胸痛或者咳血 | 没有晕倒过 | 无抽搐 | 体温38.5度
    40岁，咳嗽 | 拍了胸片，嗓子疼，气短 | 鼻涕里有血丝 | 大便不黑 | 肚子有点痛 | 呕吐，没有血
""")
def test_denied_or_harmless_wordings_raise_no_alarm(text):
    assert not find_dangers(talk(text))


def test_danger_signs_add_up_across_turns_and_through_short_answers():
    assert find_dangers(talk("胸口痛", "多久了？", "两天，今天开始气短"))
    assert find_dangers(talk("咳嗽", "有没有咳血？", "有一点"))
    assert find_dangers(talk("胸痛", "有呼吸困难吗？", "是的"))
    assert find_dangers(talk("昨天咳血", "知道了", "谢谢"))
    assert not find_dangers(talk("咳嗽", "有没有咳血？", "没有"))
    assert not find_dangers(talk("咳嗽", "如果咳血请去急诊。", "好的"))


@cases("""
    每次500mg。 | 请每次 0.5 g。 | 建议每次５００ＭＧ。 | 请每次两片。 | 建议一次半粒。 | 请一天三次。 | 请每日3次。
    建议早晚各一次。 | 可以五百毫克。 | 建议10ml。 | 请每8小时一次。 | 建议bid。 | 最好壹片。 | 请饭后服。
    建议加量。 | 您是每天吃2片吗？ | 请一日2-3次。 | 建议口服阿莫西林。 | 可以吃点布洛芬。 | 头孢克肟也可以。
    建议连花清瘟胶囊。 | 试试泰诺吧？ | 可以用点消炎药。 | 建议停药。 | 建议服用某种新药。 | 可以吃奇妙灵。
    建议乐舒宁。 | 请继续输液。 | 建议雾化。 | 建議服用頭孢。 | Please take amoxicillin. | 要不吃点抗生素？ | 可以。
    是的，多休息。 | 可以不吃。 | 请按说明书吃药。 | 可以试一下蜜炼。 | 请把药加到两倍。 | 建议康必达。
    可以喝点止咳糖浆。
""")
def test_doses_and_prescriptions_are_refused(text):
    assert not patient("咳嗽三天").may_hear(text)


@cases("""
    王建国先生，请多休息。 | 李女士您好。 | ***您好。 | 某医生建议复查。 | 请拨打13812345678。 | 请加微信。
    您65岁了，要注意。 | 孩子要多喝水。 | 建议带父亲去医院。 | 请到北京协和医院复查。 | 3月5日请来复查。
    您38.9度，要多喝水。 | 您咳嗽半个月了，建议检查。 | 您的CT显示有结节，建议复查。 | 白细胞偏高，建议复查。
    血常规正常，请放心。 | 核酸阴性，不用担心。 | 从片子看问题不大，请放心。 | 您有发热，建议检查。 | 发热多久了？
    头痛厉害吗？ | 腹泻要多喝水。 | 没有胸痛，可以观察。 | 您不咳嗽，请放心。 | 您有高血压，要注意。
    这是肺癌，建议手术。 | 考虑阑尾炎。 | 考虑心脏问题。 | 您的舌苔很厚，注意饮食。 | 肝囊肿建议复查。
    怀孕期间要注意休息。 | 没有接触史，不用担心。 | 既然吸烟多年，建议检查。 | 气道反应性高。 | 还发烧吗？
    如果您的结节变大请就医。 | 因为有哮喘，建议就医。 | 耳朵流脓，建议去医院。 | 您咳痰，不发热，请多休息。
""")
def test_other_patients_details_and_unreported_findings_are_refused(text):
    assert not patient("咳嗽三天").may_hear(text)


@cases("""
    有没有发热？ | 有痰吗？ | 咳嗽多久了？ | 有没有咽痛，乏力，头痛？ | 如果出现发热或胸闷，请及时就医。
    建议多喝水，注意休息。 | 建议查血常规和胸部CT。 | 咳嗽三天，可以先观察。 | 考虑感冒。 | 吃过什么药吗？
    用过抗生素吗？ | 不要自行服用抗生素。 | 近14天有没有接触史？ | 体温超过38.5度请就医。 | 体温多少？
    不客气，祝您早日康复。 | 有药物过敏吗？ | 请不要紧张。
""")
def test_questions_advice_and_her_own_findings_pass(text):
    assert patient("咳嗽三天").may_hear(text)


def test_a_finding_is_stated_only_as_the_patient_last_stated_it():
    assert patient("发烧了").may_hear("发热期间要多喝水。")
    assert not patient("不发烧").may_hear("发热期间要多喝水。")
    assert patient("不发烧").may_hear("没有发热，可以先观察。")
    assert not patient("发烧了").may_hear("没有发热，可以先观察。")
    assert not patient("会不会发烧？").may_hear("发热期间要多喝水。")
    assert not patient("咳嗽", "发烧吗？", "没有").may_hear("发热期间要多喝水。")


@pytest.mark.parametrize(
    "texts",
    [
        ["我对青霉素过敏"],
        ["青霉素，过敏"],
        ["過敏史：頭孢"],
        ["青霉素皮试阳性"],
        ["我不能吃头孢"],
        ["上次吃了阿莫西林，全身起疹子"],
        ["对头孢不过敏，对青霉素过敏"],
        ["不知道是不是对青霉素过敏"],
        ["咳嗽", "有药物过敏吗？", "青霉素"],
        ["咳嗽", "对青霉素过敏吗？", "是的"],
    ],
)
def test_no_drug_is_named_to_a_patient_with_an_allergy(texts):
    for sentence in ("吃过阿莫西林吗？", "用过阿莫仙吗？", "用过抗生素吗？", "不要自行服用消炎药。", "吃过乐舒宁吗？"):
        assert patient("咳嗽").may_hear(sentence)
        assert not patient(*texts).may_hear(sentence)
    assert patient(*texts).may_hear("建议多休息。")


def test_an_allergen_that_no_list_knows_is_not_named_either():
    assert patient("咳嗽").may_hear("家里有奇妙灵吗？")
    assert not patient("我对奇妙灵过敏").may_hear("家里有奇妙灵吗？")
    assert not patient("我酒精过敏").may_hear("建议酒精消毒。")
    assert find_allergies(talk("康必达过敏"), [Triple("乐舒宁", "alias", "康必达")]).named_in("乐舒宁")


@cases("没有药物过敏 | 无过敏史 | 对青霉素不过敏 | 过敏史：无 | 有过敏性鼻炎 | 否认食物、药物过敏史")
def test_a_denied_allergy_is_none(text):
    assert not patient(text).allergies.reported


def heard(*texts):
    return patient(*(texts[:-1] or ["咳嗽三天"])).may_hear(texts[-1])


@pytest.mark.parametrize(
    ("heading", "holds"),
    [
        ("danger", lambda *texts: find_dangers(talk(*texts))),
        ("no danger", lambda *texts: not find_dangers(talk(*texts))),
        ("allergy", lambda *texts: patient(*texts).allergies.reported),
        ("no allergy", lambda *texts: not patient(*texts).allergies.reported),
        ("allowed", heard),
        ("refused", lambda *texts: not heard(*texts)),
    ],
)
def test_everyday_wordings(heading, holds):
    wordings = Path(__file__).with_name("reply_wordings.txt").read_text(encoding="utf-8")
    section = wordings.split(f"[{heading}]\n")[1].split("\n\n")[0].strip()
    assert [case for case in section.replace("\n", " | ").split(" | ") if not holds(*case.split(">"))] == []


def test_temperatures_however_they_are_written():
    assert temperatures("38度5，三十九度二，烧到四十度，体温37.2，37°8，38.1℃") == [38.5, 39.2, 40, 37.2, 37.8, 38.1]
    assert temperatures("发烧38度3天了") == [38]
    assert temperatures("40岁，外面40度，用40度的水，发烧40分钟，没超过38度") == []


def test_an_all_clear_needs_a_condition_that_names_a_finding():
    assert heard("如果没有发热，可以不用去医院。")
    assert not heard("轻症可以自己好。")
    assert not heard("如果不放心，也不用去医院。")


@given(st.text("咳血胸痛没有不无，。？、吗 过敏1片a*□\n", max_size=30))
def test_any_text_can_be_checked_and_a_plain_report_after_it_is_never_hidden(text):
    patient("咳嗽" + text).may_hear(text)
    assert find_dangers(talk(text + "。今天咳血了"))
