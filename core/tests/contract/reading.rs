//! The JSON reader, held against `serde_json`.

use crate::support::*;
use lakepress_core::ErrorCode::*;

const SAMPLE: &str = r#" {"a": [1, -2, 0.1, 1e3, -2.5E-7, 18446744073709551616, true, false, null],
    "b\u00e9": {"c": "é\n\"\ud83d\ude00\\", "": []}, "d": {}}"#;

#[test]
fn it_accepts_and_refuses_what_serde_json_does() {
    let (mut accepted, mut refused) = (0, 0);
    for at in 0..SAMPLE.len() {
        let (before, after) = SAMPLE.as_bytes().split_at(at);
        let bytes = b"\"\\,:[]{}019.-+eu \n\0\xff".chunks(1).chain([&[][..]]);
        for (byte, skip) in bytes.flat_map(|byte| [(byte, 0), (byte, 1)]) {
            let text = [before, byte, &after[skip..]].concat();
            let (ours, theirs) = (json::read::<Value>(&text), serde_json::from_slice(&text).ok());
            assert!(ours.as_ref().err().is_none_or(|error| error.code == Syntax), "{ours:?}");
            *if ours.is_ok() { &mut accepted } else { &mut refused } += 1;
            assert_eq!(ours.ok(), theirs, "{}", String::from_utf8_lossy(&text));
        }
    }
    assert!(accepted > 500 && refused > 500);
}

#[test]
fn a_text_that_ends_anywhere_early_is_called_cut_off() {
    for end in 0..SAMPLE.len() {
        let error = json::read::<Value>(&SAMPLE.as_bytes()[..end]).unwrap_err();
        assert!(error.code == Syntax && error.message.contains("cut off"), "at {end}: {error}");
    }
}

#[test]
fn a_list_never_passes_for_an_object() {
    let error = json::snapshot(r#"{"last_poll": [5]}"#).unwrap_err();
    assert_eq!(error.to_string(), "line 1, column 15: last_poll: expected an object, found a list");
    let error = json::read::<Vec<Event>>(r#"[{"manual": [7]}]"#).unwrap_err();
    assert_eq!((error.code, error.path.as_str()), (Shape, "[0].manual"));
}

#[test]
fn a_wrongly_shaped_event_is_not_called_bad_json() {
    let two = r#"{"manual": {"partition": 1}, "committed": {"txn": 1}}"#;
    for text in ["7", "null", "[]", "{}", r#""manual""#, r#"{"manual": 1}"#, two] {
        assert_eq!(json::read::<Event>(text).unwrap_err().code, Shape, "{text}");
    }
}

#[test]
fn states_may_be_in_any_letter_case_and_every_whole_number_may_have_a_point() {
    let spelt = |state, number: Value| {
        let partition = json!({"id": 1, "failures": number, "waiting_since_ms": number});
        snapshot(json!({"tables": [{"id": 1, "state": state}], "partitions": [partition]}))
    };
    assert_eq!(spelt("SCHEMA_CHANGE", json!(3.0)), spelt("schema_change", json!(3)));
}

#[test]
fn a_wrong_number_is_described_without_rust_types() {
    for (field, message) in [
        (r#""failures": 256"#, "expected a whole number from 0 to 255, found 256"),
        (r#""punish_factor": 65536"#, "expected a whole number from 0 to 65535, found 65536"),
        (r#""not_before_ms": 0.5"#, "expected a whole number, 0 or more, found 0.5"),
        (r#""scores": ["24"]"#, r#"expected a number, found "24""#),
    ] {
        let text = format!(r#"{{"partitions": [{{"id": 1, {field}}}]}}"#);
        let error = json::snapshot(text).unwrap_err();
        assert_eq!((error.code, error.message.as_str()), (Shape, message));
    }
}

#[test]
fn a_newer_format_has_one_code() {
    let newer = r#"{"format": 2}"#;
    assert_eq!(json::snapshot(newer).unwrap_err().code, Shape);
    assert_eq!(Settings::new(&json::read(newer).unwrap()).unwrap_err().code, Shape);
}

#[test]
fn deep_nesting_is_refused_even_in_a_field_that_is_skipped() {
    let deep = format!(r#"{{"later": {}"#, "[".repeat(100_000));
    assert_eq!(json::read::<Decisions>(deep).unwrap_err().code, TooLarge);
}
