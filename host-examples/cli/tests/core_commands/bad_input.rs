use crate::*;

#[test]
fn broken_json_is_refused_with_the_place_and_the_cause() {
    let example = read(EXAMPLE);
    let deep = "[".repeat(1_000_000);
    let cases: [(Vec<u8>, &str); 11] = [
        ("".into(), "line 1, column 1: the document is empty or cut off"),
        (
            r#"{"partitions": [{"id": 1, "#.into(),
            "line 1, column 26: partitions[0]: the document is empty or cut off",
        ),
        (b"\x89PNG\r\n\x1a\n\0\0".into(), "line 1, column 1: not valid JSON"),
        (
            b"{\"partitions\": [{\"id\": 1, \"name\": \"\xe9\"}]}".into(),
            "partitions[0].name: not valid JSON (invalid unicode",
        ),
        (
            format!("{example}{example}").into(),
            &format!("line {}, column 1: more text follows", example.lines().count() + 1),
        ),
        (r#"{"now_ms": 1, "now_ms": 2}"#.into(), "duplicate field `now_ms`"),
        (deep.clone().into(), "line 1, column 1: expected an object, found a list"),
        (
            format!(r#"{{"partitions": {deep}"#).into(),
            "partitions[0]: expected an object, found a list",
        ),
        (
            format!(r#"{{"settings": {{"fail_fast": {deep}"#).into(),
            "settings.fail_fast[0]: expected a whole number below 2^64",
        ),
        (
            "{\n\"now_ms\": \"soon\"}".into(),
            "line 2, column 16: now_ms: expected a whole number, 0 or more, found \"soon\"",
        ),
        ("null".into(), "expected an object, found null"),
    ];
    for (input, expected) in cases {
        for command in ["decide -", "explain -", "config -"] {
            let error = lakepress(command, input.clone()).unwrap_err();
            assert!(
                error.starts_with("error: standard input: line ") && error.contains(expected),
                "{error}"
            );
        }
        assert!(
            lakepress("replay -", input).unwrap_err().starts_with("error: standard input: line 1")
        );
    }
}

#[test]
fn a_byte_order_mark_and_line_endings_make_no_difference() {
    for (command, path) in
        [("decide -", EXAMPLE), ("replay -", "host-examples/cli/tests/frozen/trace-1.jsonl")]
    {
        let windows = format!("\u{feff}{}\r\n", read(path).replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let clean = json_of(command, read(path));
        assert_eq!(json_of(command, windows), clean);
        assert_eq!(json_of(command, utf16), clean);
    }
}

#[test]
fn a_missing_or_oversized_file_is_named() {
    assert!(
        lakepress("decide nowhere.json", "")
            .unwrap_err()
            .starts_with("error: cannot read nowhere.json")
    );
    let sparse = tempfile::NamedTempFile::new().unwrap();
    sparse.as_file().set_len((2 << 30) + 1).unwrap();
    let error = lakepress(&format!("decide {}", sparse.path().display()), "").unwrap_err();
    assert!(error.contains("exceeds the limit of 2 GiB"), "{error}");
}

#[test]
fn a_huge_value_is_not_repeated_whole() {
    let huge = "x".repeat(100_000);
    for document in [
        format!(r#"{{"now_ms": "{huge}"}}"#),
        format!(r#"{{"{huge}": 1}}"#),
        format!(r#"{{"settings": {{"{huge}": 1}}}}"#),
    ] {
        assert!(lakepress("decide -", document).unwrap_err().len() < 1_500);
    }
}

#[test]
fn a_snapshot_is_told_from_a_trace() {
    for snapshot in [read(EXAMPLE), r#"{"partitions": []}"#.into()] {
        assert!(lakepress("replay -", snapshot).unwrap_err().contains("`lakepress decide`"));
    }
}
