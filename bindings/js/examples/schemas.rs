//! Prints the schemas from which `scripts/types.js` writes the TypeScript types.

use lakepress_core::{Decisions, ErrorCode, Event, Explanation, SnapshotData};
use schemars::generate::SchemaSettings;

fn main() {
    let mut read = SchemaSettings::draft07().for_deserialize().into_generator();
    read.subschema_for::<SnapshotData>();
    read.subschema_for::<Event>();
    let mut written = SchemaSettings::draft07().for_serialize().into_generator();
    written.subschema_for::<SnapshotData>();
    written.subschema_for::<Decisions>();
    written.subschema_for::<Explanation>();
    written.subschema_for::<ErrorCode>();
    let (read, written) = (read.take_definitions(true), written.take_definitions(true));
    println!("{}", serde_json::json!({ "read": read, "written": written }));
}
