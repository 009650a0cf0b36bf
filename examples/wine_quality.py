"""Wine quality: the published forest beside skhouse's network, with and without repeated rows."""

from common import Study
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, VotingClassifier
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedGroupKFold,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OrdinalEncoder

from skhouse import ANNClassifier, DifferenceFeature, collinearity_report
from skhouse.datasets import load_wine_quality, make_wine_quality
from skhouse.plotting import plot_class_counts, plot_correlation, plot_loss

study = Study(__doc__)
X, y = study.load("Wine quality", load_wine_quality, make_wine_quality)
X = X.fillna({"type": "white"})  # A file of one colour may not name it.
study.save("wine_correlation", plot_correlation(X.assign(quality=y)))
print(collinearity_report(X).drop(columns="suggestion").round(2).to_string(index=False))


def prepared(classifier):
    bound = DifferenceFeature(
        "total sulfur dioxide", "free sulfur dioxide", name="bound sulfur dioxide"
    )
    colour = OrdinalEncoder(categories=[["white", "red"]])
    columns = make_column_transformer((colour, ["type"]), remainder=MinMaxScaler())
    return make_pipeline(bound, columns, classifier)


network = ANNClassifier(random_state=0)
trees = prepared(ExtraTreesClassifier(400, random_state=0, n_jobs=-1))
grid = {"extratreesclassifier__max_features": [2, 4], "extratreesclassifier__n_estimators": [100]}
models = {
    "commonest grade": DummyClassifier(),
    "published recipe": prepared(RandomForestClassifier(random_state=0, n_jobs=-1)),
    "extra trees, searched": GridSearchCV(trees, grid, cv=2, error_score="raise"),
    "ANNClassifier": network,
    "ANNClassifier and extra trees": VotingClassifier(
        [("ann", network), ("trees", trees)], voting="soft"
    ),
}

# Many rows are exact repeats, so a plain split tests on wines that the model has seen.
wines = X.groupby(list(X), dropna=False).ngroup()
splits = {
    "accuracy": list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)),
    "repeats kept together": list(
        StratifiedGroupKFold(5, shuffle=True, random_state=0).split(X, y, wines)
    ),
}
scores, predicted = {}, {}
for name, model in models.items():
    with study.timing(name):
        predicted[name] = {
            split: cross_val_predict(model, X, y, cv=splits[split]) for split in splits
        }
    scores[name] = {split: (found == y).mean() for split, found in predicted[name].items()}
for file, name in [("published", "published recipe"), ("skhouse", "ANNClassifier and extra trees")]:
    for split, found in zip(["plain", "grouped"], predicted[name].values(), strict=True):
        study.save(f"wine_counts_{file}_{split}", plot_class_counts(y, found))
study.save("wine_loss", plot_loss(network.fit(X, y).history_))
print(f"  trainer_ is {network.trainer_}")
study.report(scores)
