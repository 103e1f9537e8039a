"""A real pkuseg model, small enough to train inside a test."""

import spacy_pkuseg

WORDS = """患者 咳嗽 咳痰 发热 胸痛 胸闷 气短 乏力 头晕 恶心 检查 复查 发现 提示 显示 结节 阴影 积液 治疗 服用 好转 加重
没有 左肺 右肺 上叶 下叶 医院 最近 今天 感觉 觉得 有点 一直 比较 非常 明显 医生 ， 。""".split()  # noqa: SIM905


def train_tiny_pkuseg(folder):
    """Train a model into `folder`, and return it as a value for XINGLIN_PKUSEG."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = (
        " ".join(WORDS[(start + step * n) % len(WORDS)] for n in range(8)) for start in range(40) for step in (3, 7)
    )
    corpus = folder / "corpus.txt"
    corpus.write_text("\n".join(lines), encoding="utf-8")
    spacy_pkuseg.train(str(corpus), str(corpus), str(folder), train_iter=2)
    return str(folder)
