"""scikit-learn's estimators, held against the real ones."""

import pytest

from tests.libraries.tables import table_tests

pytest.importorskip("sklearn")
HEAD = """
    import numpy as np
    import sklearn
    from sklearn import cluster, decomposition, discriminant_analysis, ensemble, feature_selection, gaussian_process
    from sklearn import impute, kernel_ridge, linear_model, manifold, mixture, naive_bayes, neighbors, neural_network
    from sklearn import inspection, multiclass, multioutput, preprocessing, svm, tree
    from sklearn.compose import ColumnTransformer
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.gaussian_process import kernels
    from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
    from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
    from sklearn.pipeline import Pipeline, make_pipeline
    from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
    rng = np.random.default_rng(0)
    X, Z, y, Y, c = rng.random((36, 4)), rng.random((7, 4)), rng.random(36), rng.random((36, 2)), np.arange(36) % 3
    F = X.astype(np.float32)
"""


def each(**modules):
    """A constructor's call for each class. One that is slow by default is given with its options."""
    return [f"{module}.{name}{'()' * ('(' not in name)}" for module, names in modules.items() for name in names.split()]


LINEAR = each(
    linear_model="""LinearRegression Ridge Lasso ElasticNet RidgeCV LassoCV ElasticNetCV BayesianRidge ARDRegression
    HuberRegressor TheilSenRegressor(max_subpopulation=9) PoissonRegressor QuantileRegressor SGDRegressor""",
    svm="LinearSVR",
)
REGRESSORS = LINEAR + each(
    svm="SVR NuSVR",
    tree="DecisionTreeRegressor ExtraTreeRegressor",
    ensemble="""RandomForestRegressor(2) ExtraTreesRegressor(2) GradientBoostingRegressor(n_estimators=2)
    HistGradientBoostingRegressor(max_iter=2) AdaBoostRegressor(n_estimators=2)""",
    neighbors="KNeighborsRegressor",
    neural_network="MLPRegressor(max_iter=2)",
    kernel_ridge="KernelRidge",
    gaussian_process="GaussianProcessRegressor",
)
CLASSIFIERS = each(
    linear_model="LogisticRegression LogisticRegressionCV(Cs=1) SGDClassifier(loss='log_loss')",
    svm="SVC(probability=True) NuSVC(probability=True)",
    tree="DecisionTreeClassifier ExtraTreeClassifier",
    ensemble="""RandomForestClassifier(2) ExtraTreesClassifier(2) GradientBoostingClassifier(n_estimators=2)
    HistGradientBoostingClassifier(max_iter=2) AdaBoostClassifier(n_estimators=2) BaggingClassifier(n_estimators=2)""",
    naive_bayes="GaussianNB MultinomialNB BernoulliNB ComplementNB",
    neighbors="KNeighborsClassifier(3)",
    discriminant_analysis="QuadraticDiscriminantAnalysis",
    gaussian_process="GaussianProcessClassifier(optimizer=None)",
)
CLUSTERINGS = each(cluster="AgglomerativeClustering SpectralClustering(2) OPTICS HDBSCAN Birch AffinityPropagation")
COLUMNWISE = each(
    preprocessing="""StandardScaler MinMaxScaler RobustScaler MaxAbsScaler Normalizer PowerTransformer
    QuantileTransformer"""
)
FACTORIZATIONS = each(
    decomposition="""PCA(2) TruncatedSVD FastICA(2) NMF(2) IncrementalPCA(2)
    FactorAnalysis(2) LatentDirichletAllocation(2,max_iter=1)"""
)
DETECTORS = each(ensemble="IsolationForest(n_estimators=2)", svm="OneClassSVM", neighbors="LocalOutlierFactor")
EMBEDDINGS = each(manifold="TSNE(max_iter=250) MDS(max_iter=2) Isomap LocallyLinearEmbedding SpectralEmbedding")

EXACT = [
    *(f"m = {each}.fit(X, y); m.predict(Z), m.n_features_in_" for each in REGRESSORS),
    *(f"{each}.fit(X, y).coef_" for each in LINEAR),
    *(
        f"{each}.fit(X, Y).predict(Z), {each}.fit(X, y[:, None]).predict(Z)"
        for each in REGRESSORS
        if any(
            name in each
            for name in ("LinearRegression", ".Ridge", "Lasso(", "Net(", "Tree", "Forest", "KN", "MLP", "Ker")
        )
    ),
    *(f"m = {each}; m.fit_transform(X), m.fit_transform(F), m.fit_transform(c[:, None])" for each in COLUMNWISE),
    *(f"m = {each}; m.fit_transform(X), m.transform(Z), m.components_" for each in FACTORIZATIONS),
    *(f"m = {each}; m.inverse_transform(m.fit_transform(X))" for each in COLUMNWISE[:4] + FACTORIZATIONS[:4]),
    *(f"{each}.fit_predict(X)" for each in DETECTORS),
    "m = tree.DecisionTreeClassifier().fit(X, c); tree.export_text(m); inspection.permutation_importance(m, X, c)\n"
    "m.apply(X); m.get_depth(); m.predict(Z)",
    "preprocessing.Normalizer().transform(X), preprocessing.Binarizer().fit_transform(c[:, None])",
    "m = linear_model.RANSACRegressor().fit(X, y[:, None]); m.predict(Z), m.inlier_mask_",
    "PLSRegression(2).fit(X, y).predict(Z), PLSRegression(2).fit(X, y[:, None]).predict(Z)",
    "m = feature_selection.RFE(Ridge()).fit(X, y); m.support_, m.ranking_",
    "m = make_pipeline(TfidfVectorizer(), Ridge()).fit(['aa bb', 'bb'], [1, 2]); np.ones(m.predict(['aa']).shape)",
    "m = LinearRegression().fit(X, Y); m.coef_, m.intercept_, m.fit(X, y).intercept_",
    "LinearRegression().fit([[1, 2], [3, 5]], [1, 2]).predict([[3, 4]])",
    "linear_model.Perceptron().fit(X, c).predict(Z), linear_model.RidgeClassifier().fit(X, c).predict(Z)",
    "svm.LinearSVC().fit(X, c > 0).predict(Z), svm.SVC().fit(X, c[:, None]).predict(Z)",
    "linear_model.SGDRegressor().partial_fit(X, y).predict(Z)",
    "neural_network.MLPClassifier((3,), max_iter=2).fit(X, c).predict(Z)",
    "ensemble.RandomForestClassifier(2).fit(X, c).feature_importances_",
    "neighbors.NearestNeighbors(n_neighbors=3).fit(X).kneighbors(Z)",
    "neighbors.KNeighborsClassifier().fit(X, c).kneighbors(None, 2, return_distance=False)",
    "m = neighbors.KernelDensity().fit(X); m.score_samples(Z), m.sample(3)",
    "k = 2 * kernels.RBF(1) ** 2 + kernels.WhiteKernel() * kernels.ConstantKernel() + kernels.Matern()\n"
    "k += kernels.DotProduct() + kernels.RationalQuadratic() + kernels.ExpSineSquared(0.01)\n"
    "m = gaussian_process.GaussianProcessRegressor(k, optimizer=None).fit(X, y)\n"
    "m.predict(Z, return_std=True), m.predict(Z, return_cov=True), m.sample_y(Z, 3)",
    "m = gaussian_process.GaussianProcessRegressor().fit(X, Y); m.predict(Z, True), m.predict(Z, return_cov=True)",
    "m = KMeans(3).fit(F); m.labels_, m.cluster_centers_, m.predict(F[:2]), m.transform(F)",
    "m = cluster.MiniBatchKMeans(); m.fit_predict(X), m.fit_transform(X)",
    "cluster.DBSCAN(0.3).fit_predict(X), cluster.MeanShift(bandwidth=2).fit(X).predict(Z)",
    "m = mixture.GaussianMixture(2).fit(X); m.means_, m.weights_, m.covariances_, m.predict_proba(Z), m.sample(5)",
    "m = mixture.BayesianGaussianMixture(covariance_type='diag'); m.fit_predict(X), m.precisions_, m.score_samples(Z)",
    "m = StandardScaler().fit(X); m.mean_, m.scale_, MinMaxScaler((0, 2)).fit(F).data_max_",
    "StandardScaler().fit(y[:, None]).inverse_transform(X)",
    "PolynomialFeatures(3).fit_transform(X)",
    "PolynomialFeatures(interaction_only=True, include_bias=False).fit_transform(F)",
    "preprocessing.OrdinalEncoder().fit_transform([['a', 'b'], ['c', 'b']])",
    "m = preprocessing.LabelEncoder(); m.fit_transform(['a', 'b']), m.transform(['a'])",
    "preprocessing.scale(y), preprocessing.minmax_scale(F), preprocessing.robust_scale(X), preprocessing.normalize(X)",
    "m = PCA().fit(F); m.explained_variance_ratio_, m.mean_, m.inverse_transform(F)",
    "decomposition.NMF(2).fit(X).inverse_transform(y[:2])",
    "decomposition.KernelPCA(2, kernel='rbf').fit_transform(X), decomposition.FastICA(3).fit(X).mixing_",
    "feature_selection.SelectKBest(k=2).fit(X, c).get_support()",
    "m = PCA(3).set_params(n_components=2); print(m.get_params(), m.n_components); sklearn.clone(m).fit_transform(X)",
    "make_pipeline(StandardScaler(), PolynomialFeatures(2), Ridge()).fit(X, y).predict(Z)",
    "m = make_pipeline(PolynomialFeatures(2), Ridge()).fit(X, y); m.named_steps['ridge'].coef_, m[:-1].transform(Z)",
    "m = Pipeline([('a', 'passthrough'), ('b', PCA(2))])\nm.inverse_transform(m.fit_transform(X)), m['b'].mean_",
    "m = Pipeline([('a', PCA(2)), ('b', KMeans(2))]).set_params(a__n_components=3)\n"
    "m.fit_predict(X), m[1].cluster_centers_",
    "s = StandardScaler(); make_pipeline(s, Ridge()).fit(X, y); s.transform(Z)",
    "GridSearchCV(Ridge(), {'alpha': [1, 2]}, cv=2).fit(X, y).best_estimator_.coef_",
    "RandomizedSearchCV(svm.SVC(), param_distributions={'C': [1, 2]}, n_iter=1, cv=2).fit(X, c).predict(Z)",
]
SOUND = {
    **{f"m = {each}.fit(X, c); m.predict(Z), m.predict_proba(Z)": "(i64[7], f64[7, _])" for each in CLASSIFIERS},
    **{f"{each}.fit_predict(X).shape": "(36,)" for each in CLUSTERINGS},
    **{f"{each}.fit_transform(X).shape": "(36, 2)" for each in EMBEDDINGS},
    "m = LogisticRegression().fit(X, c); m.coef_, m.classes_.ndim, m.score(X, c)": "(f64[_, 4], 1, f64 | float)",
    "multioutput.MultiOutputRegressor(svm.SVR()).fit(X, Y).predict(Z).shape": "(7, 2)",
    "multioutput.MultiOutputClassifier(svm.SVC()).fit(X, Y > 0.5).predict(Z).shape": "(7, 2)",
    "multiclass.OneVsRestClassifier(svm.SVC()).fit(X, c).predict(Z).shape": "(7,)",
    "gaussian_process.GaussianProcessRegressor().predict(Z)": "Any",
    "from sklearn.dummy import DummyRegressor\n"
    "ensemble.AdaBoostRegressor(DummyRegressor(), n_estimators=1).fit(X[..., None], y).predict(Z[..., None])": "Any",
    "m = ColumnTransformer([('a', StandardScaler(), [0])]).fit(X); m.transform(Z).shape": "(7, 1)",
    "CountVectorizer().fit_transform(['aa bb', 'bb']).toarray().shape": "(2, int)",
    "feature_selection.RFE(Ridge(), n_features_to_select=2).fit_transform(X, y).shape": "(36, 2)",
    "preprocessing.KBinsDiscretizer(3, encode='ordinal').fit_transform(X).shape": "(36, 4)",
    "ensemble.VotingRegressor([('a', Ridge()), ('b', 'drop')]).fit(X, y).predict(Z).shape": "(7,)",
    "LinearRegression().fit(F, y).predict(F).shape": "(36,)",
    "neural_network.MLPClassifier(max_iter=2).fit(X, c).predict_proba(Z).shape": "(7, int)",
    "discriminant_analysis.LinearDiscriminantAnalysis(n_components=2).fit_transform(X, c)": "f64[36, _]",
    "PCA(0.9).fit_transform(X), PCA('mle').fit_transform(X)": "(f64[36, _], f64[36, _])",
    "decomposition.FastICA(9).fit_transform(X)": "f64[36, _]",
    **{f"impute.{name}Imputer().fit_transform(X).shape": "(36, int)" for name in ("Simple", "KNN")},
    "preprocessing.OneHotEncoder().fit_transform(c[:, None]).toarray()": "f64[36, _]",
    "preprocessing.OneHotEncoder(sparse_output=False).fit_transform(c[:, None])": "f64[36, _]",
    "preprocessing.LabelBinarizer().fit_transform(c).shape": "(36, int)",
    "feature_selection.SelectKBest(feature_selection.chi2, k=2).fit_transform(X, c).shape": "(36, 2)",
    "feature_selection.VarianceThreshold().fit_transform(X).shape": "(36, int)",
    "feature_selection.SelectPercentile().fit_transform(X, c).shape": "(36, int)",
    "StandardScaler().set_output(transform='default').fit_transform(X)": "Any",
    "with sklearn.config_context(transform_output='default'):\n  out = PCA().fit_transform(X)\nout": "Any",
    "svm.SVC(kernel=lambda a, b: np.inner(a, b)).fit(X, c).predict(Z)": "Any",
    "m = GridSearchCV(Pipeline([('a', PCA(9)), ('b', Ridge())]), [{'a__n_components': [1, 2]}], cv=2).fit(X, y)\n"
    "m.predict(Z), m.best_estimator_['a'].components_": "(f64[7], f64[_, 4])",
    "m = make_pipeline(PCA(3), PCA(2)).fit(X); m.transform(Z), m.named_steps['pca-1'].mean_": "(f64[7, 2], Any)",
    "linear_model.BayesianRidge().fit(X, y).predict(Z, return_std=True)[1].shape": "(7,)",
    "linear_model.ARDRegression().fit(X, y).predict(Z, return_std=True)[1].shape": "(7,)",
    "LogisticRegression().fit(X, c).intercept_.shape": "(int,)",
    "m = svm.SVC(kernel='linear').fit(X, c); m.coef_, m.support_vectors_": "(f64[_, 4], f64[_, 4])",
    "inspection.permutation_importance(Ridge().fit(X, y), X, y, n_repeats=2).importances_std": "f64[4]",
    "import joblib; m = Ridge().fit(X, y); joblib.dump(m, 'm'); m.predict(Z)": "f64[7]",
    "import pickle, io; m = Ridge().fit(X, y); pickle.dump(m, io.BytesIO()); m.predict(Z)": "f64[7]",
}
FAILS = {
    **{f"{each}.fit(X, Y)": "1D" for each in ("svm.SVR()", "LogisticRegression()", "naive_bayes.GaussianNB()")},
    "LinearRegression().fit(y, y)": "expected a 2D array",
    "LinearRegression().fit(X, y).predict(Z[0])": "expected a 2D array",
    "LinearRegression().fit(X, y).predict(3.0)": "expected a 2D array",
    "svm.SVC().fit(X.reshape(36, 2, 2), c)": "expected a 2D array",
    "Ridge().fit(X, Y[..., None])": "1D or 2D",
    "LogisticRegression().predict(X)": "has not been fitted",
    "ensemble.VotingClassifier([('a', svm.SVC())]).fit(X, c).predict(Y)": "X has 2 features",
    "make_pipeline(ColumnTransformer([('a', PCA(), [0])]), Ridge()).fit(Z, y)": "7 and 36",
    "Ridge().fit(X, y, sample_weight=y[1:])": "36 and 35",
    "Ridge().predict(X)": "has not been fitted",
    "multioutput.MultiOutputRegressor(svm.SVR()).fit(X, y)": "expected a 2D array",
    "Ridge().fit(X, y[1:])": "inconsistent numbers of samples: 36 and 35",
    "Ridge().fit(X, y).score(Z, y)": "inconsistent numbers of samples",
    "Ridge().fit(X, y).predict(Y)": "X has 2 features, but Ridge was fitted with 4",
    "StandardScaler().fit_transform(y)": "expected a 2D array",
    "StandardScaler().fit(X).transform(Y)": "X has 2 features",
    "MinMaxScaler().fit(X).inverse_transform(y[:, None])": "X has 1 features",
    "MinMaxScaler().fit(y[:, None]).inverse_transform(y)": "expected a 2D array",
    "preprocessing.normalize(y)": "expected a 2D array",
    "preprocessing.OneHotEncoder().fit_transform(['a', 'b'])": "expected a 2D array",
    "preprocessing.LabelEncoder().fit_transform(X)": "1D",
    "PCA(2).fit(X).inverse_transform(y[:2])": "expected a 2D array",
    "PCA(5).fit(X)": "5 components are asked of 4 features",
    "PCA(3).fit(X[:2])": "3 components are asked of 2 samples",
    "PCA(2).fit(X).inverse_transform(X)": "there are 2 components",
    "decomposition.TruncatedSVD(5).fit(X)": "5 components",
    "discriminant_analysis.LinearDiscriminantAnalysis(n_components=5).fit(X, c)": "5 components",
    "manifold.TSNE().fit_transform(Z)": "perplexity",
    "KMeans().fit(Z)": "8 clusters are asked of 7 samples",
    "mixture.GaussianMixture(9).fit(Z)": "9 components",
    "neighbors.KNeighborsRegressor(9).fit(Z, y[:7]).predict(Z)": "9 neighbours",
    "feature_selection.SelectKBest(k=2).fit(Z, c)": "inconsistent",
    "gaussian_process.GaussianProcessRegressor(1.0 * kernels.RBF()).fit(y, y)": "expected a 2D array",
    "make_pipeline(StandardScaler(), Ridge()).fit(X, y).predict(Y)": "StandardScaler was fitted with 4",
    "GridSearchCV(Ridge(), {'alpha': [1]}).fit(y, y)": "expected a 2D array",
}

test_exact, test_sound, test_fails = table_tests(HEAD, EXACT, SOUND, FAILS)
