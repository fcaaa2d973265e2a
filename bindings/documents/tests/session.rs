use lakepress_core::trace::Line;
use lakepress_core::{Error, ErrorCode, Explainer, json};
use lakepress_documents::Session;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const CLUSTER: &str = include_str!("../../../host-examples/cli/examples/cluster.json");

fn restored(text: &str) -> Session {
    let mut session = Session::default();
    session.call("restore", text.as_bytes()).unwrap();
    session
}

/// The snapshot of a scheduler that was given `text` in pieces of this many bytes.
fn through_pieces(text: &[u8], bytes: usize) -> Result<String, Error> {
    let mut session: Session = Session::default();
    text.chunks(bytes).try_for_each(|piece| session.call("feed", piece).map(drop))?;
    session.call("restore", b"")?;
    session.call_whole("snapshot", b"")
}

fn at_once(text: &[u8]) -> Result<String, Error> {
    json::snapshot(text).map(|snapshot| json::to_string(&snapshot))
}

#[test]
fn pieces_may_be_cut_anywhere() {
    let tricky = r#"{"partitions" :
        [ {"id": 1, "name": "a\\\"],{\\\\"}, {"id": "18446744073709551615", "name": "\"partitions\":[] é"} ],
        "jobs": []}"#;
    let windows = format!("\u{feff}{}", CLUSTER.replace('\n', "\r\n"));
    let escaped_key = r#"{"p\u0061rtitions": [{"id": 1}]}"#;
    for text in [CLUSTER, tricky, &windows, escaped_key, "{}", r#"{"partitions": [ ]}"#] {
        let expected = at_once(text.as_bytes()).unwrap();
        for bytes in [1, 2, 7, 1000] {
            assert_eq!(through_pieces(text.as_bytes(), bytes).unwrap(), expected);
        }
    }
}

#[test]
fn an_error_in_pieces_has_the_place_that_it_has_in_the_whole() {
    for text in [
        r#"{"nows": 1, "partitions": [{"id": 1}]}"#,
        "\u{feff}{\"partitions\": [{\"id\": 1}, {\"id\": true}]}",
        "{\"partitions\": [{\"id\": 1},\n {\"id\": 2,\n \"score\": 1}]}",
        "{\"partitions\": [{\"id\": 1},\n {\"id\": 2}], \"nows\": 1}",
        "{\"partitions\": [{\"id\": 1},\n {\"id\": 2}],\n \"nows\": 1}",
        r#"{"partitions": [{"id": 1}, {"id": 1}]}"#,
        r#"{"partitions": [{"id": 1}, {"id": 2, "scores": -1}]}"#,
        r#"{"partitions": [{"id": 1}], "partitions": [{"id": 2}]}"#,
        r#"{"partitions": [{"id": 1}], "jobs": [{"partition": 2}]}"#,
    ] {
        assert_eq!(through_pieces(text.as_bytes(), 3), Err(at_once(text.as_bytes()).unwrap_err()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_text_is_refused_in_pieces_exactly_when_it_is_refused_whole(
        at in 0..CLUSTER.len(),
        removed in prop::sample::select(vec![0, 1, 5, CLUSTER.len()]),
        inserted in r#"[\[\]{},:"\\ 1\n]{0,2}"#,
        bytes in 1..200usize,
    ) {
        let mut text = CLUSTER.as_bytes().to_vec();
        text.splice(at..(at + removed).min(CLUSTER.len()), inserted.bytes());
        prop_assert_eq!(through_pieces(&text, bytes).ok(), at_once(&text).ok());
    }
}

#[test]
fn a_long_list_comes_in_pieces_that_add_up_to_the_document() {
    let partition = |id| json!({"id": id, "scores": id % 40, "tablets": [{"id": id, "node": 1}]});
    let text = json!({"partitions": Vec::from_iter((0..5000).map(partition))}).to_string();
    let (mut session, snapshot) = (restored(&text), json::snapshot(&text).unwrap());
    let explanations = Vec::from_iter(Explainer::new(&snapshot).partitions());
    for (operation, expected) in
        [("snapshot", json!(snapshot)), ("explain 0", json!({"partitions": explanations}))]
    {
        let mut ask = |operation| -> Value {
            serde_json::from_str(&session.call(operation, b"").unwrap()).unwrap()
        };
        let mut document = ask(operation);
        let pieces = std::iter::repeat_with(|| ask("more").as_array().unwrap().clone());
        let pieces: Vec<_> = pieces.take_while(|piece| !piece.is_empty()).collect();
        assert!(pieces.len() > 1);
        document["partitions"] = pieces.concat().into();
        assert_eq!(document, expected);
    }
}

#[test]
fn a_list_is_never_continued_after_a_change() {
    let mut session = restored(CLUSTER);
    session.call("snapshot", b"").unwrap();
    session.call("poll 60000", b"").unwrap();
    assert_eq!(session.call("more", b"").unwrap_err().path, "operation");
}

#[test]
fn a_refused_call_changes_nothing_and_drops_what_was_fed() {
    let mut session = restored(CLUSTER);
    let before = session.call_whole("snapshot", b"").unwrap();
    for operation in ["", "pol 1", "poll", "poll -1", "poll 1 2", "cancel 18446744073709551616"] {
        session.call("feed", br#"{"partitions": [{"id": 1},"#).unwrap();
        assert_eq!(session.call(operation, b"").unwrap_err().path, "operation");
        assert_eq!(session.call("restore", b"{}]}").unwrap_err().code, ErrorCode::Syntax);
    }
    assert_eq!(session.call_whole("snapshot", b"").unwrap(), before);
}

#[test]
fn a_trace_has_what_was_accepted_and_leaves_out_idle_polls() {
    let mut session = restored(CLUSTER);
    let mut text = session.call_whole("record", b"").unwrap() + "\n";
    session.call("apply", br#"[{"nothing": {}}]"#).unwrap_err();
    session.call("apply", br#"[{"manual": {"partition": 401}}]"#).unwrap();
    for now_ms in 60_000..60_100 {
        session.call(&format!("poll {now_ms}"), b"").unwrap();
    }
    session.call("restore", b"{}").unwrap();
    text += &session.call("trace", b"").unwrap();
    let lines: Vec<Line> = text.lines().map(|line| json::read(line).unwrap()).collect();
    assert!(matches!(
        lines[..],
        [Line::Snapshot(_), Line::Event(_), Line::Poll(_), .., Line::Snapshot(_)]
    ));
    assert!(lines.len() < 10, "{text}");

    session.call("stop_recording", b"").unwrap();
    session.call("poll 1", b"").unwrap();
    assert_eq!(session.call("trace", b"").unwrap(), "");
}

#[test]
fn loads_are_slowed_down_by_the_settings_in_force() {
    let mut session: Session = Session::default();
    assert_eq!(session.call("delay 2000", b"150").unwrap(), "0");
    session.call("create 0", br#"{"preset": "starrocks-3.5"}"#).unwrap();
    assert_eq!(session.call("delay 2000", b"150").unwrap(), "10000");
    let load = br#"{"began_ms": 0, "timeout_ms": 60000, "first_attempt_ms": 2000,
        "first_attempt_score": 150, "score": 150}"#;
    assert_eq!(session.call("admit 2000", load).unwrap(), r#"{"retry_at":12000}"#);
}
