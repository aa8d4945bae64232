"""The description of pandas, against pandas."""

import pytest

from tests.libraries.oracle import Oracle

pytest.importorskip("pandas")

HEAD = """
import numpy as np
import pandas as pd
"""
GIVEN = {"df": "df = pd.read_csv('trees.csv')", "nums": "nums = pd.read_csv('trees.csv')[['girth', 'height']]"}
GIVEN["ser"] = "ser = pd.Series(np.arange(6.0))"
TREES = "tag,kind,girth,height\n" + "".join(f"{n},{'ab'[n % 2]},{n}.5,{n + 10}.25\n" for n in range(6))


@pytest.fixture
def oracle(tmp_path):
    (tmp_path / "trees.csv").write_text(TREES)
    (tmp_path / "tabs.txt").write_text("1\t2\t3\n4\t5\t6\n")
    return Oracle(tmp_path, HEAD)


def whole(case):
    return "; ".join([*(text for name, text in GIVEN.items() if name in case), case])


EXACT = """
nums.add(1).values, nums.subtract(nums).values, nums.multiply(2.0).values, nums.girth.divide(nums.girth).values
nums.sub(nums.mean()).values, nums.girth.mul(2).values, np.zeros(nums.div(nums.sum(axis=1), axis=0).shape)
pd.read_table('tabs.txt', header=None).values
pd.read_csv('tabs.txt', sep='\\t', names=['a', 'b', 'c'])[['a', 'c']].to_numpy(float)
pd.read_csv('trees.csv', usecols=[0, 2], nrows=4, skiprows=[1]).values
pd.read_csv('trees.csv', index_col='kind', dtype={'girth': 'float32'})['girth'].values
np.zeros(df.shape), np.zeros(len(df)), np.zeros(df.size), np.zeros(df.ndim), np.zeros(len(df.columns))
df['tag'].values, df.girth.to_numpy(), df[['tag', 'girth']].values, np.array(nums), np.asarray(df.tag)
df.iloc[:, 2:].values, df.iloc[1:4, -1].values, df.iloc[[0, 2], [0, 3]].values, nums.iloc[2].values, df.iloc[0, 0]
df.iloc[np.arange(3), 0].values, df.iat[1, 2], df.at[1, 'tag'], nums.iloc[:, range(1)].values
df.loc[:, 'girth':'height'].values, df.loc[1:3, 'tag'].values, df.loc[[1, 2], ['tag']].values, nums.loc[0].values
nums[1:3].values, ser[2:].values, ser[0], ser[[1, 2]].values, nums.iloc[0]['girth']
df[df.columns[2:]].values, df[df.columns[0]].values, df[list(df.columns)[2:]].values, df[df.columns.drop('kind')].values
df[[name for name in df.columns if name != 'kind']].values, df[[n for n in df if n in ('tag',)]].values
df.drop(columns=['kind']).values, df.drop('kind', axis=1).values, nums.drop([0, 1]).values
df.drop(['kind', 'other'], axis='columns', errors='ignore').values
df.drop(columns='kind', inplace=True); df.values
del df['kind']; df.values
kind = df.pop('kind'); df.values, np.zeros(len(kind))
nums.insert(0, 'one', 1); nums.values, nums.iloc[:, 0].values
nums['a'] = np.arange(6); nums['b'] = 0.5; nums['c'] = nums.a * 2; nums.values, nums.c.values, nums.b.values
nums[['p', 'q']] = np.zeros((6, 2)); nums.values
nums.assign(a=1, b=nums.girth).values
nums.loc[nums.girth > 2, 'girth'] = 0; nums.iloc[0, 0] = 1; nums.values
nums.loc[nums.girth > 2, 'new'] = 1; np.zeros(nums.shape)
nums.columns = ['a', 'b']; nums.a.values
nums.index = list('abcdef'); nums.values
nums.rename(columns={'girth': 'g'})['g'].values, nums.rename({'girth': 'g'}, axis=1).g.values
df.set_index('kind').values, nums.reset_index().values, nums[2:].reset_index(drop=True).loc[:1].values
nums.fillna(0).values, nums.astype('float32').values, nums.copy().values, nums.round(1).values, nums.abs().values
nums.sort_values('girth').values, nums.head(2).values, nums.tail().values, nums.sample(frac=0.5).values
nums.sort_index(ascending=False).values, nums.sample(2).values, nums.ffill().values, nums.cumsum().values
df.tag.shift(1).values, df.tag.diff().values, nums.pct_change().values, nums.isna().values, pd.isna(ser).values
df.tag.rolling(2).mean().values, nums.expanding().max().values, ser.ewm(span=2).mean().values
(df.tag + 1).values, (df.tag / 2).values, (1.5 * df.tag).values, (-ser).values, (ser**2 + ser).values, (ser % 2).values
(ser > 1).values, ((ser > 1) & (ser < 4)).values, (~(ser > 1)).values, (ser + np.ones(1)).values
((nums - nums.mean()) / nums.std()).values, (nums * [1, 2]).values, (nums + np.ones((6, 1))).values
(np.ones(6) + ser).values, np.log1p(nums).values, np.maximum(ser, 1).values, (np.ones(6) < ser).values
(ser + pd.Series(np.ones(9))).values
ser += 1; nums['girth'] *= 2; ser.values, nums.values
nums.mean().values, nums.sum(axis=1).values, df.tag.sum(), df.tag.max(), (ser > 1).any(), ser.argmax()
np.where(ser > 1, 1, 0), np.column_stack([ser, df.tag]), np.dot(nums, np.ones(2)), np.polyfit(ser, ser, 1)
np.reshape(ser, (-1, 1)), np.cumsum(ser).values, np.mean(nums, axis=0).values, np.fft.fft(ser), np.diff(ser)
(nums @ np.ones(2)).values, nums.dot(np.ones(2)).values, np.zeros(nums.T.shape), nums.corr().values
df.select_dtypes('number').values, df[['tag']].squeeze().values, ser.to_frame().values
np.array(ser.tolist()), np.array(list(df.tag)), df.index.values
pd.DataFrame({'a': [1, 2], 'b': np.ones(2), 'c': 3}).values, pd.DataFrame({'a': ser, 'b': ser.shift()}).values
pd.DataFrame(np.ones((3, 2)), columns=['a', 'b']).b.values, pd.DataFrame(np.ones((3, 2)))[1].values
np.zeros(pd.DataFrame([[1, 'a'], [2, 'b']], columns=['n', 't']).shape), np.zeros(pd.DataFrame([1, 2]).shape)
np.zeros(pd.DataFrame([{'a': 1}, {'a': 2}], columns=['a', 'b']).shape), np.zeros(pd.Series(0, index=range(4)).shape)
pd.Series([1, 2], index=['a', 'b']).values, pd.Series(np.ones(3), index=pd.date_range('2020', periods=3))[1:].values
table = pd.DataFrame(); table['a'] = np.ones(4); table['b'] = 1.0; np.zeros(table.shape), table.a.values
pd.concat([nums, nums]).values, pd.concat([nums, df.tag], axis=1).values, pd.concat([ser, ser]).values
pd.concat([ser[1:], ser], ignore_index=True).loc[:1].values
np.zeros(df.kind.values.shape), np.zeros(df.values.shape), np.zeros(df.kind.map({'a': 0}).shape)
np.zeros(df.kind.str.upper().shape), np.zeros(len(pd.get_dummies(df))), np.zeros(pd.to_numeric(df.tag).shape)
df.info(); df.describe(); print(df.head(), df.dtypes); df.groupby('kind').size(); df.to_dict(); df.girth.values
for name in ['girth', 'height']: nums[name] = nums[name] / 2\\nnums.values
"""

COLUMNS = {
    "df.assign(day=pd.date_range('2020', periods=6)).set_index('day')[['girth']].resample('W').sum()": "['girth']",
    "df.assign(day=pd.date_range('2020', periods=6)).set_index('day').resample('W')['tag'].max().reset_index()": (
        "['day', 'tag']"
    ),
    "df.groupby('kind').mean()": "['tag', 'girth', 'height']",
    "df.groupby('kind', as_index=False)['girth'].max()": "['kind', 'girth']",
    "df.groupby(['kind', 'tag'])[['girth']].sum().reset_index()": "['kind', 'tag', 'girth']",
    "df.groupby('kind')['girth'].agg(['min', 'std'])": "['min', 'std']",
    "df.groupby('kind').aggregate({'tag': 'count'})": "['tag']",
    "df.groupby('kind').agg(top=('height', 'max')).sort_values('kind').reset_index()": "['kind', 'top']",
    "df.groupby('kind').size().reset_index(name='n')": "['kind', 'n']",
    "nums.set_index('height').reset_index()": "['height', 'girth']",
    "df.melt('tag', ['girth'], 'part')": "['tag', 'part', 'value']",
    "nums.rename(columns=str.upper)": "['GIRTH', 'HEIGHT']",
    "nums.merge(df)": "['girth', 'height', 'tag', 'kind']",
    "nums.merge(nums, 'left', 'girth')": "['girth', 'height_x', 'height_y']",
    "pd.merge(nums, df[['girth']], left_on='height', right_on='girth', suffixes=('', '2'))": (
        "['girth', 'height', 'girth2']"
    ),
}
SOUND = {
    "nums.dropna().values": "f64[_, 2]",
    "nums[nums.girth > 2].values": "f64[_, 2]",
    "nums[df.kind.str.contains('a') | df.kind.isin(['b'])].values": "f64[_, 2]",
    "nums.query('girth > 1').drop_duplicates().values": "f64[_, 2]",
    "nums.dropna(inplace=True); nums.values": "f64[_, 2]",
    "(ser[1:] + ser[:-1]).values": "f64[_]",
    "nums.loc[9] = [1, 2]; np.zeros(nums.shape)": "f64[_, 2]",
    "ser[9] = 1; np.zeros(ser.shape)": "f64[_]",
    "nums.eval('c = girth + 1', inplace=True); np.zeros(nums.shape)": "f64[_, _]",
    "nums.dropna(axis=1).shape[0]": "6",
    "pd.Series([np.ones(3)] * 2).values.mean() @ np.ones(3)": "Any",
    "from collections import namedtuple; pd.DataFrame([namedtuple('P', 'x y')(1, 2)])['x'].ndim": "Any",
    "df.tag.astype('Int64').values.isna()": "Any",
    "ser.loc[np.array(0)]": "Any",
    "ser[(slice(2),)].ndim": "Any",
    "nums.iloc[nums.index[:2]].shape[1]": "2",
    **{f"list({case}.columns)": labels for case, labels in COLUMNS.items()},
    "df.groupby('kind').girth.mean().shape": "Any",
    "df.groupby('kind')['girth'].transform('max').shape": "(6,)",
    "df.groupby('kind').size().values": "i64[_]",
    "g = df.groupby('kind'); df['a'] = 1; g['a'].sum().ndim": "1",
    "[part.girth.values for _, part in df.groupby('kind')]": "list[f64[_]]",
    "df.index.name = 'n'; df.groupby('n'); df.sort_values('n').shape": "(6, 4)",
    "df.set_index('tag').sort_values('tag').shape": "(6, 3)",
    "df[:2].groupby(['u', 'v']).ngroups, df.sort_index(axis=1).shape[0]": "(Any, 6)",
    "nums.columns = nums.columns.str.strip().str.title().str.replace('h', '_'); list(nums)": "['Girt_', 'Heig_t']",
    "nums.columns = nums.columns.str.replace('[gh]', '', regex=True); nums['irt'].ndim": "1",
    "nums.columns.str.len().shape, nums.columns.str.contains('g').shape": "((2,), (2,))",
    "d = pd.get_dummies(df); d['kind'] = 1; d['kind'].ndim": "1",
    "pd.get_dummies(df).rename(columns={'kind_a': 'kind'})['kind'].ndim": "1",
    "d = pd.get_dummies(df); d.loc[:, 'kind'] = 1; d['kind'].ndim": "1",
    "df.tag.unique()": "i64[_]",
    "df.kind.astype('category').values.codes": "Any",
    "df.pipe(lambda table: table.pop('tag')); df.shape": "Any",
    "[row['girth'] for _, row in nums.iterrows()][0]": "f64",
}

FAILS = {
    "df['Girth']": "no column 'Girth'",
    "df[['tag', 'width']]": "trees.csv",
    "df.groupby('Kind')": "no column 'Kind'",
    "df.groupby('kind')['width']": "no column 'width'",
    "df.groupby('kind').agg(top=('width', 'max'))": "no column 'width'",
    "df.groupby('kind').agg({'width': 'max'})": "no column 'width'",
    "df.groupby('kind').mean()['kind']": "no column 'kind'",
    "df.sort_values(['tag', 'width'])": "no column 'width'",
    "df.merge(nums, on='tag')": "no column 'tag'",
    "df.merge(nums, on='girth')['height']": "no column 'height'",
    "df.pivot_table(index='kind', values='width')": "no column 'width'",
    "df.pivot(index='tag', columns='Kind')": "no column 'Kind'",
    "pd.get_dummies(df, columns=['tag'])[['girth', 'tag']]": "replaced it",
    "pd.get_dummies(df).dropna()['kind']": "replaced it",
    "pd.get_dummies(df, columns=['Kind'])": "no column 'Kind'",
    "df[0]": "no column 0",
    "df.loc[:, 'width']": "no column",
    "df.Girth": "no attribute or column",
    "df.drop('kind')": "no row 'kind'",
    "df.drop(columns=['width'])": "no column",
    "df.dropna(subset=['width'])": "no column",
    "df.set_index('tag')['tag']": "no column",
    "del df['tag']; df['tag']": "no column",
    "df.drop(columns='tag', inplace=True).shape": "None",
    "df.loc['tag']": "no row",
    "nums.iloc[0]['tag']": "no label",
    "ser[-1]": "no row -1",
    "ser[6]": "no row 6",
    "df[:, 0]": "like an array",
    "ser[:, None]": "like an array",
    "df.iloc[:, 4]": "4",
    "df.iloc[6]": "6",
    "df.iloc[:, 'tag']": "positions",
    "ser.iloc[:, 0]": "too many",
    "df[np.ones(5) > 0]": "the mask has 5",
    "df['a'] = np.ones(5); df": "5 values",
    "df['a'] = [1]; df": "1 values",
    "df[['a', 'b']] = np.ones((6, 3)); df": "3 columns",
    "df.columns = ['a', 'b']; df": "2 names",
    "df.index = range(5); df": "5 labels",
    "ser + np.ones(5)": "does not fit",
    "ser - np.ones((6, 1))": "does not fit",
    "np.ones((6, 1)) - ser": "does not fit",
    "nums * np.ones(6)": "does not fit",
    "ser == ser[1:]": "same labels",
    "nums @ np.ones(3)": "2 is not 3",
    "np.ones((2, 3)) @ nums": "3 is not 6",
    "1 if ser > 1 else 0": "truth",
    "ser.reshape(-1, 1)": "reshape",
    "df.append(df)": "append",
    "df.kind.values.reshape(4, 2)": "6",
    "pd.DataFrame({'a': [1, 2], 'b': [1, 2, 3]})": "'b' has 3",
    "pd.DataFrame({'a': np.ones((2, 1))})": "one axis",
    "pd.DataFrame(np.ones((3, 2)), columns=['a'])": "1 names",
    "pd.DataFrame(np.ones(3), columns=['a', 'b', 'c'])": "3 names",
    "pd.DataFrame(np.ones((3, 2)), index=[1, 2])": "2 labels",
    "pd.DataFrame(np.ones((3, 2, 2)))": "two axes",
    "pd.Series(np.ones((3, 1)))": "one axis",
    "kept = nums.dropna(); kept['a'] = np.zeros(len(kept) + 1); kept": "values are assigned",
}


@pytest.mark.parametrize("case", EXACT.strip().split("\n"))
def test_exact(oracle, case):
    oracle.exact(whole(case).replace("\\n", "\n").replace("; for", "\nfor"))


@pytest.mark.parametrize("case", SOUND)
def test_sound(oracle, case):
    oracle.sound(whole(case), SOUND[case])


@pytest.mark.parametrize("case", FAILS)
def test_fails(oracle, case):
    oracle.fails(whole(case), FAILS[case])
