"""CNNSAD against four classifiers and its own two ablations, by stratified cross-validation.

python -m tests.benchmarks.staging_comparison [DATA] [--folds 10]
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, precision_score, recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from ml.contract import Run
from ml.staging import cnnsad_training, engine
from ml.staging.groups import STAGES

BASELINES = {
    "LASSO": OneVsRestClassifier(LogisticRegression(l1_ratio=1, C=10, solver="liblinear", random_state=0)),
    "Decision tree": DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
    "SVM": LinearSVC(class_weight="balanced", random_state=0),
    "k-NN": KNeighborsClassifier(9, weights="distance"),
}
VARIANTS = {"CNNSAD": {}, "Without transfer": {"transfer": False}, "Without dynamic sampling": {"sampling": False}}


def score_fold(learning, checking, scratch):
    """Per method, a score for each stage of each checked record. Every method sees the same words."""
    corpus = cnnsad_training.prepare([case for case, _, _ in learning], Run("cnnsad", scratch))
    unseen = [corpus.words.encode(case) for case, _, _ in checking]
    tfidf = TfidfVectorizer(analyzer=np.ndarray.tolist, sublinear_tf=True)
    seen_features, unseen_features = tfidf.fit_transform(corpus.ids), tfidf.transform(unseen)
    for name, model in BASELINES.items():
        model.fit(seen_features, [stage for _, stage, _ in learning])
        yield name, (model.decision_function if name == "SVM" else model.predict_proba)(unseen_features)
    labels = [(stage, example.target) for _, stage, example in learning]
    for name, switches in VARIANTS.items():
        network = cnnsad_training.train(corpus, labels, Run("cnnsad", scratch / name), **switches)
        yield name, softmax([network.logits(ids) for ids in unseen], axis=1)


def measures(truth, scores):
    """Overall accuracy; then accuracy, precision, recall and AUC, each for the four stages."""
    predicted = np.array(STAGES)[scores.argmax(axis=1)]
    by_stage = {"labels": STAGES, "average": None, "zero_division": 0}
    return [
        accuracy_score(truth, predicted),
        *(accuracy_score(truth == stage, predicted == stage) for stage in STAGES),
        *precision_score(truth, predicted, **by_stage),
        *recall_score(truth, predicted, **by_stage),
        *(roc_auc_score(truth == stage, scores[:, number]) for number, stage in enumerate(STAGES)),
    ]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--folds", type=int, default=10)
    arguments = parser.parse_args()
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        examples = engine.read_examples(arguments.data / "staging/pathology-en/train.jsonl")
        staged = engine.read_staged(examples, Run("cnnsad", Path(scratch)))
        stages = np.array([stage for _, stage, _ in staged])
        folds = StratifiedKFold(arguments.folds, shuffle=True, random_state=0).split(stages, stages)
        for fold, (learning, checking) in enumerate(folds):
            parts = [staged[index] for index in learning], [staged[index] for index in checking]
            for name, scores in score_fold(*parts, Path(scratch) / str(fold)):
                results[name].append(measures(stages[checking], scores))
    print("| Method | Overall accuracy | Accuracy | Precision | Recall | AUC |\n|---|---|---|---|---|---|")
    for name, rows in results.items():
        overall, *rest = np.mean(rows, axis=0)
        cells = (" ".join(f"{value:.2f}" for value in four) for four in np.reshape(rest, (4, 4)))
        print(f"| {name} | {overall:.2f} ± {np.std(rows, axis=0)[0]:.2f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
