use crate::*;
use std::fs;

#[path = "../../examples/sandbox.rs"]
mod example;

#[test]
fn the_example_runs() {
    let _ = &*BUILT_IN;
    std::env::set_current_dir(ROOT).unwrap();
    example::main().unwrap();
}

#[test]
fn the_pages_show_the_code_that_is_tested() {
    let read = |file| fs::read_to_string(format!("{ROOT}/{file}")).unwrap();
    for (page, source) in [
        ("docs/wasmtime.md", "host-examples/wasmtime/examples/sandbox.rs"),
        ("docs/own-policy.md", "host-examples/own-policy/src/lib.rs"),
        ("docs/own-policy.md", "host-examples/own-policy/tests/laws.rs"),
    ] {
        assert!(read(page).contains(&read(source)), "{page} does not show {source}");
    }
}
