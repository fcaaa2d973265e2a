//! The JSON schemas that `lakepress schema` prints.

use super::Surface;
use anyhow::{Result, ensure};
use serde_json::Value;
use std::path::Path;
use xshell::{Shell, cmd};

/// Documents that lakepress only writes. It reads the others.
const WRITTEN: [&str; 2] = ["decisions", "explanation"];
/// Keywords that [`walk`] follows, or that ask nothing of a document.
const NO_LIMIT: &str = "$defs $ref $schema allOf anyOf const default deprecated description enum \
    examples format items oneOf prefixItems properties required title type";

pub fn surface(shell: &Shell, program: &Path, documents: &[&str]) -> Result<Surface> {
    ensure!(!documents.is_empty(), "`lakepress schema -h` lists no documents");
    let mut surface = Surface::default();
    for document in documents {
        let schema = serde_json::from_str(&cmd!(shell, "{program} schema {document}").read()?)?;
        add(&mut surface, document, &schema);
    }
    surface.facts.sort();
    Ok(surface)
}

fn add(surface: &mut Surface, document: &str, schema: &Value) {
    let read = !WRITTEN.contains(&document);
    let way = if read { "reads" } else { "writes" };
    // Under its title, a document shares its lines with the same type inside other documents.
    let title = schema["title"].as_str().unwrap_or(document);
    surface.offer(format!("document {document}: {title}"));
    walk(surface, schema, &format!("{way} {title}"), read);
    for (name, definition) in entries(&schema["$defs"]) {
        walk(surface, definition, &format!("{way} {name}"), read);
    }
}

fn walk(surface: &mut Surface, schema: &Value, at: &str, read: bool) {
    let owner = || format!("{at}: ");
    let values: Vec<_> = schema.get("const").into_iter().chain(list(&schema["enum"])).collect();
    values.iter().for_each(|value| surface.offer(format!("{at}: {value}")));
    for form in forms(schema).filter(|_| values.is_empty()) {
        match read {
            true => surface.offer(format!("{at}: {form}")),
            false => surface.member(format!("{at}: {form}"), owner()),
        }
    }
    for case in list(&schema["oneOf"]) {
        walk(surface, case, &format!("{at}{}", tag(case).unwrap_or_default()), read);
    }
    for case in list(&schema["anyOf"]).iter().chain(list(&schema["allOf"])) {
        walk(surface, case, at, read);
    }
    for (name, property) in entries(&schema["properties"]) {
        let required = list(&schema["required"]).iter().any(|it| it == name);
        if read && required {
            surface.demand(format!("{at}.{name}"), format!("{at}: object"));
        }
        let absent = if read || required { "" } else { "?" };
        walk(surface, property, &format!("{at}.{name}{absent}"), read);
    }
    for (index, item) in list(&schema["prefixItems"]).iter().enumerate() {
        walk(surface, item, &format!("{at}[{index}]"), read);
    }
    for (keyword, value) in entries(schema) {
        match keyword.as_str() {
            "items" => walk(surface, value, &format!("{at}[]"), read),
            "additionalProperties" if value.is_object() => {
                walk(surface, value, &format!("{at}.*"), read);
            }
            _ if !read => {}
            // An object's default is that of its fields, and grows with them.
            "default" if !value.is_object() => surface.offer(format!("{at} = {value}")),
            "minimum" if value == 0 && schema["format"].is_string() => {}
            _ if NO_LIMIT.split(' ').any(|it| it == keyword) => {}
            _ => surface.demand(format!("{at} {keyword} {value}"), owner()),
        }
    }
}

/// The types that a value may have, such as `uint64`, `null` or the name of a definition.
fn forms(schema: &Value) -> impl Iterator<Item = &str> {
    let types = list(&schema["type"]).iter().chain([&schema["type"]]).filter_map(Value::as_str);
    let exact = |it| if it == "null" { it } else { schema["format"].as_str().unwrap_or(it) };
    types.map(exact).chain(schema["$ref"].as_str().and_then(|it| it.rsplit('/').next()))
}

/// What tells one case of an enum from the others: a constant field, or its only key.
fn tag(case: &Value) -> Option<String> {
    let constant = entries(&case["properties"]).find_map(|(_, field)| field.get("const"));
    Some(format!("({})", constant.or(list(&case["required"]).first())?.as_str()?))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

#[test]
fn planted_breaks_are_named() {
    let source = r##"{"title": "Job", "type": "object", "required": ["txn"], "properties": {
        "txn": {"type": "integer", "format": "uint64"},
        "tries": {"type": "integer", "default": 3, "maximum": 9},
        "states": {"type": "array", "items": {"$ref": "#/$defs/State"}}},
        "$defs": {"State": {"oneOf": [{"type": "string", "const": "running"},
            {"type": "object", "required": ["failed"], "properties": {"failed": {"type": "string"}}}]}}}"##;
    let as_document = |document| {
        move |text: &str| {
            let mut surface = Surface::default();
            add(&mut surface, document, &serde_json::from_str(text).unwrap());
            surface
        }
    };
    let head = r#"["txn"], "properties": {"#;
    let with_required = r#"["txn", "db"], "properties": {"db": {"type": "string"},"#;
    let with_optional = r#"["txn"], "properties": {"db": {"type": "string"},"#;
    let (string, nullable) = (r#"{"type": "string"}"#, r#"{"type": ["string", "null"]}"#);
    let read = [
        (head, with_required, "Job.db"),
        (r#"["txn"]"#, r#"["txn", "tries"]"#, "Job.tries"),
        ("tries", "attempts", "Job.tries"),
        ("uint64", "uint32", "Job.txn"),
        ("running", "started", "running"),
        (r#""default": 3"#, r#""default": 4"#, "Job.tries = 3"),
        (r#""maximum": 9"#, r#""maximum": 8"#, "Job.tries maximum"),
        (string, r#"{"type": "number"}"#, "State(failed).failed"),
        (head, with_optional, ""),
        (string, nullable, ""),
        (r#"["txn"]"#, "[]", ""),
        (r#""oneOf": ["#, r#""oneOf": [{"type": "object", "required": ["lost"]},"#, ""),
    ];
    super::plant(source, as_document("snapshot"), &read);
    let written = [
        (r#"["txn"]"#, "[]", "Job.txn"),
        (string, nullable, "failed: null"),
        (head, with_required, ""),
    ];
    super::plant(source, as_document("decisions"), &written);
}
