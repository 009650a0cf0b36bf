"""King County house prices: the published network beside skhouse's defaults."""

from common import Study
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import PredictionErrorDisplay
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from skhouse import (
    ANNRegressor,
    KerasRegressor,
    TargetMinMaxScaler,
    build_ann,
    explain,
    predict_interval,
    regression_report,
)
from skhouse.datasets import load_house_sales
from skhouse.plotting import plot_beeswarm, plot_correlation, plot_loss, plot_waterfall

study = Study(__doc__)
X, y = study.load("House prices", load_house_sales)
sales = X.assign(price=y)
study.save("house_correlation", plot_correlation(sales))
study.save("house_price_by_area", sales.plot.scatter("sqft_living", "price", s=4, alpha=0.3))
study.save("house_histograms", sales.hist(bins=30, figsize=(14, 10), xrot=20)[0, 0])

network = KerasRegressor(
    build_ann, loss="mse", optimizer="adam", epochs=50, batch_size=50, validation_split=0.2,
    random_state=0, verbose=0,
)  # fmt: skip
published = TransformedTargetRegressor(
    make_pipeline(SimpleImputer(), MinMaxScaler(), network), transformer=TargetMinMaxScaler()
)
ours = TransformedTargetRegressor(
    ANNRegressor(random_state=0), transformer=TargetMinMaxScaler(log=True)
)
grid = {"regressor__hidden_units": [32, (32, 32)], "regressor__n_members": [2]}
models = {
    "linear baseline": make_pipeline(SimpleImputer(), LinearRegression()),
    "published recipe": published,
    "skhouse": ours,
    "skhouse, small nets searched": GridSearchCV(ours, grid, cv=2, error_score="raise"),
}

X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
scores = {}
for name, model in models.items():
    with study.timing(name):
        predicted = model.fit(X_train, y_train).predict(X_test)
    scores[name] = regression_report(y_test, predicted, n_features=X.shape[1])

for name, model, fitted in [
    ("published", published, published.regressor_[-1]),
    ("skhouse", ours, ours.regressor_),
]:
    print(f"  {name} network: trainer_ is {fitted.trainer_}")
    study.save(f"house_loss_{name}", plot_loss(fitted.history_))
    errors = PredictionErrorDisplay.from_estimator(
        model, X_test, y_test, kind="actual_vs_predicted", subsample=None, scatter_kwargs={"s": 6}
    )
    errors.ax_.set(xlabel="Predicted price (dollars)", ylabel="Actual price (dollars)", title=name)
    study.save(f"house_errors_{name}", errors.ax_)

bands = predict_interval(ours, X_test, level=0.9)
is_inside = y_test.between(bands["lower"], bands["upper"])
print(f"  90% intervals hold {is_inside.mean():.1%} of the prices")
reasons = explain(ours, X_test[:100], background=X_train)
study.save("house_one_price", plot_waterfall(reasons, X_test[:100], row=0))
study.save("house_all_prices", plot_beeswarm(reasons, X_test[:100]))
study.report(scores)
