# %% [markdown]
# # Compare a rival's prices with ours
#
# Run it as a script, or cell by cell in an editor or with Jupytext. It needs pandas, and no server.

# %%
from pathlib import Path

import pandas as pd

import samesku

folder = Path(__file__).parent if "__file__" in globals() else Path()
ours = pd.read_csv(folder / "ours.csv", dtype={"sku": str}, index_col="sku")
theirs = pd.read_csv(folder / "theirs.csv", sep=";")

# %% [markdown]
# Usual headings are recognised in many languages, as are prices such as `1,29 €`. Name the rest.

# %%
links = samesku.link(theirs, ours, columns={"name": "Regaltext"}, one_to_one=True)
print(samesku.report(links))

# %% [markdown]
# The result has the index of `theirs`, and `match_id` holds labels of the index of `ours`.

# %%
matched = links[links["decision"] == "match"]
undercut = matched[matched["price_difference"] < 0].sort_values("price_difference")
undercut = undercut.join(ours["stock"], on="match_id")
print("\nThey are cheaper:")
print(undercut[["match_id", "match_name", "price", "match_price", "stock"]].to_string(index=False))

# %%
print("\nTo check, or not in our range:")
print(links.loc[links["decision"] != "match", ["name", "decision"]].to_string(index=False))
