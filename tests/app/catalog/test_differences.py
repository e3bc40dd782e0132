"""A dry run shows what would change in each product."""

from app.catalog.job_files import MAX_LISTED_PROBLEMS

BEFORE = "id,name,price,colour\n1,Kettle,10,red\n2,Mug,3,\n3,Jug,5,\n"
AFTER = "id,name,price,colour\n1,Kettle,12.50,blue\n2,Mug,3,\n4,Lamp,9,\n"


def test_a_dry_run_gives_the_values_before_and_after(shop):
    shop.upload("import", BEFORE)
    job = shop.upload("import", AFTER, dry_run=True, mode="replace")
    samples = job["result"]["samples"]
    assert (job["dry_run"], job["result_url"]) == (True, None)
    assert [each["name"] for each in samples["added"] + samples["removed"]] == ["Lamp", "Jug"]
    assert samples["replaced"][0]["changes"] == [
        {"field": "price", "before": "10", "after": "12.5"},
        {"field": "attributes.colour", "before": "red", "after": "blue"},
    ]
    assert job["result"]["fields"] == {"price": 1, "attributes.colour": 1}


def test_the_list_of_changes_has_every_change_and_every_bad_row(shop):
    shop.upload("import", BEFORE)
    bad = "".join(f"x{number},,1,\n" for number in range(MAX_LISTED_PROBLEMS + 1))
    job = shop.upload("import", AFTER + bad, dry_run=True, list_changes=True, skip_bad_rows=True)
    rows = shop.rows(job)
    assert [int(row["row"]) for row in rows if row["problem"]] == list(range(5, 1006))
    assert [(row["change"], row["id"], row["after"]) for row in rows if row["id"]] == [
        ("replaced", "1", "12.5"),
        ("replaced", "1", "blue"),
        ("added", "4", ""),
    ]
