//! Prints the schemas from which the TypeScript, Python and Java types are written.

use lakepress_core::slowdown::{Admission, Load};
use lakepress_core::{Decisions, ErrorCode, Event, Explanation, Notice, SnapshotData};
use schemars::generate::SchemaSettings;

fn main() {
    let mut read = SchemaSettings::draft07().for_deserialize().into_generator();
    read.subschema_for::<SnapshotData>();
    read.subschema_for::<Event>();
    read.subschema_for::<Load>();
    let mut written = SchemaSettings::draft07().for_serialize().into_generator();
    written.subschema_for::<SnapshotData>();
    written.subschema_for::<Decisions>();
    written.subschema_for::<Explanation>();
    written.subschema_for::<Notice>();
    written.subschema_for::<Admission>();
    written.subschema_for::<ErrorCode>();
    let (read, written) = (read.take_definitions(true), written.take_definitions(true));
    println!("{}", serde_json::json!({ "read": read, "written": written }));
}
