from lakepress.lance import compact

reports = compact("lake", workers=2, settings={"lake_compaction_score_selector_min_score": 10})
assert [(it.name, it.jobs_succeeded, it.error) for it in reports if it.jobs_succeeded] == [("orders.lance", 1, None)]
