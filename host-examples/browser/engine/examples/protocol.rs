//! Prints the schema from which `scripts/protocol.js` writes the page's types.

fn main() {
    println!("{}", lakepress_debugger::protocol_schema());
}
