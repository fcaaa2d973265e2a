use crate::support::*;
use lakepress_core::ErrorCode::*;

#[test]
fn a_bad_snapshot_is_refused_with_its_field_and_value() {
    let one = |more| json!({"partitions": [with(partition(1, 20), more)]});
    let jobs =
        |jobs: &[Value]| json!({"partitions": [partition(1, 2), partition(2, 2)], "jobs": jobs});
    let running = job(1, "running", &["pending"]);
    let tasks = |tasks| jobs(&[with(running.clone(), json!({"tasks": tasks}))]);
    let cases = [
        (json!({"format": 2, "from_the_future": 1}), Shape, "format", "format 2 is unknown"),
        (json!({"settings": {"format": 2}}), Shape, "settings.format", "format 2 is unknown"),
        (json!({"now_ms": 1u64 << 53}), InvalidValue, "now_ms", "9007199254740992"),
        (json!({"now_ms": -1}), Shape, "now_ms", "-1"),
        (json!({"partitions": [[7, 0]]}), Shape, "partitions[0]", "expected an object"),
        (json!({"history": []}), Shape, "history", "expected an object"),
        (
            one(json!({"tablets": [[1, 1]]})),
            Shape,
            "partitions[0].tablets[0]",
            "expected an object",
        ),
        (json!({"partitons": []}), Shape, "partitons", "`partitions`"),
        (
            json!({"nodes": [{"id": 4}, {"id": 4}]}),
            Duplicate,
            "nodes[1].id",
            "4 is already the id of nodes[0]",
        ),
        (json!({"tables": [{"id": 4}, {"id": 4}]}), Duplicate, "tables[1].id", "4"),
        (
            json!({"partitions": [{"id": 4}, {"id": 5}, {"id": "4"}]}),
            Duplicate,
            "partitions[2].id",
            "partitions[0]",
        ),
        (
            json!({"leftovers": [{"txn": 4, "partition": 1}, {"txn": 4, "partition": 2}]}),
            Duplicate,
            "leftovers[1].txn",
            "4",
        ),
        (
            json!({"history": {"failures": {"capacity": 1_000_001}}}),
            TooLarge,
            "history.failures.capacity",
            "limit of 1000000",
        ),
        (
            json!({"settings": {"lake_compaction_disable_ids": "", "lake_compaction_disable_tables": ""}}),
            Duplicate,
            "settings.lake_compaction_disable_ids",
            "twice",
        ),
        (one(json!({"id": 1e17})), Shape, "partitions[0].id", "as a string"),
        (one(json!({"id": -3})), Shape, "partitions[0].id", "-3"),
        (one(json!({"scores": [30, -1, 30]})), InvalidValue, "partitions[0].scores.max", "-1"),
        (
            one(json!({"scores": {"max": 5, "avg": -2}})),
            InvalidValue,
            "partitions[0].scores.avg",
            "-2",
        ),
        (one(json!({"scores": "high"})), Shape, "partitions[0].scores", "high"),
        (
            one(json!({"not_before_ms": u64::MAX})),
            InvalidValue,
            "partitions[0].not_before_ms",
            "latest time",
        ),
        (one(json!({"name": "x".repeat(1025)})), TooLarge, "partitions[0].name", "1025 bytes"),
        (
            one(json!({"tablets": [{"id": 4}, {"id": 4}]})),
            Duplicate,
            "partitions[0].tablets[1].id",
            "4",
        ),
        (jobs(&[job(3, "running", &["pending"])]), UnknownId, "jobs[0].partition", "3"),
        (jobs(&[running.clone(), running.clone()]), Duplicate, "jobs[1].partition", "1"),
        (
            jobs(&[running.clone(), with(running.clone(), json!({"partition": 2}))]),
            Duplicate,
            "jobs[1].txn",
            "101",
        ),
        (
            jobs(&[with(running.clone(), json!({"txn": null}))]),
            InvalidValue,
            "jobs[0].txn",
            "transaction",
        ),
        (
            jobs(&[job(1, "committed", &["pending"])]),
            InvalidValue,
            "jobs[0].tasks[0].state",
            "pending",
        ),
        (tasks(json!([])), InvalidValue, "jobs[0].tasks", "at least one"),
        (
            tasks(json!([{"node": 1, "tablets": [1]}, {"node": 1, "tablets": [2]}])),
            Duplicate,
            "jobs[0].tasks[1].node",
            "1",
        ),
        (
            tasks(json!([{"node": 1, "tablets": [7]}, {"node": 2, "tablets": [7]}])),
            Duplicate,
            "jobs[0].tasks",
            "tablet 7",
        ),
    ];
    for (document, code, path, part) in cases {
        let error = json::snapshot(document.to_string()).unwrap_err();
        assert!(
            (error.code, error.path.as_str()) == (code, path) && error.message.contains(part),
            "{error:?}"
        );
    }
}

fn loaded(scores: Scores) -> Event {
    Event::Loaded { partition: PartitionId(1), version: Version(9), scores: Some(scores), at_ms: 0 }
}

#[test]
fn a_bad_event_refuses_its_whole_batch() {
    let mut scheduler = scheduler(json!({
        "partitions": [partition(1, 2), partition(2, 2), partition(3, 2)],
        "jobs": [job(1, "starting", &["pending"]), job(2, "starting", &["pending"]), job(3, "running", &["pending"])],
    }));
    let before = scheduler.snapshot();
    let began = |partition, txn| Event::Began {
        partition: PartitionId(partition),
        started_ms: 0,
        txn: TxnId(txn),
    };
    let event = |document: Value| json::read(document.to_string()).unwrap();
    for (bad, path) in [
        (loaded(Scores::uniform(f64::NAN)), "[1].loaded.scores.max"),
        (loaded(Scores::of_tablets(&[1.0, f64::INFINITY])), "[1].loaded.scores.max"),
        (began(2, 7), "[1].began.txn"),
        (began(2, 103), "[1].began.txn"),
        (
            event(
                json!({"published": {"txn": 1, "partition": 1, "version": 2, "at_ms": u64::MAX}}),
            ),
            "[1].published.at_ms",
        ),
        (
            event(json!({"partition": {"partition": 9, "tablets": [{"id": 1}, {"id": 1}]}})),
            "[1].partition.tablets[1].id",
        ),
    ] {
        assert_eq!(scheduler.apply_all(&[began(1, 7), bad]).unwrap_err().path, path);
        assert_eq!(scheduler.snapshot(), before);
    }
}

#[test]
fn ids_are_numbers_while_javascript_holds_them_and_strings_beyond() {
    for (id, written) in [
        ((1 << 53) - 1, "9007199254740991"),
        (1 << 53, "\"9007199254740992\""),
        (u64::MAX, "\"18446744073709551615\""),
    ] {
        assert_eq!(json::to_string(&PartitionId(id)), written);
        assert_eq!(json::read(written), Ok(PartitionId(id)));
        assert_eq!(json::read(id.to_string()), Ok(PartitionId(id)));
    }
    assert_eq!(json::read("7.0"), Ok(PartitionId(7)));
    assert!(json::read::<PartitionId>("9007199254740993.0").is_err());
}

#[test]
fn scores_may_be_a_number_a_list_or_a_summary() {
    let read = |text| json::read::<Scores>(text).map(|it| [it.avg, it.p50, it.max]).unwrap();
    assert_eq!(read("7"), [7.0; 3]);
    assert_eq!(read("[9, 1, 2, 4]"), [4.0, 4.0, 9.0]);
    assert_eq!(read("[]"), [0.0; 3]);
    assert_eq!(read(r#"{"max": 9, "avg": 2}"#), [2.0, 2.0, 9.0]);
}

#[test]
fn whole_numbers_may_have_a_point_or_quotes() {
    let spelt = |number: &dyn Fn(u64) -> Value| {
        let partition = json!({"id": number(7), "not_before_ms": number(900)});
        snapshot(json!({"format": number(1), "now_ms": number(500), "partitions": [partition]}))
    };
    assert_eq!(spelt(&|n| json!(n as f64)), spelt(&|n| json!(n)));
    assert_eq!(spelt(&|n| json!(n.to_string())), spelt(&|n| json!(n)));
    assert!(json::snapshot(r#"{"now_ms": 0.5}"#).unwrap_err().message.contains("a whole number"));
}
