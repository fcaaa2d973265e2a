//! Redirected inputs, closed pipes and oversized files lose nothing.

use std::fs::{self, File};
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

const PASTE: &str = include_str!("../../../tests/exports/3.5/one-paste.txt");
const SNAPSHOT: &str = include_str!("../examples/cluster.json");
const SCENARIO: &str = "duration_s = 20\nnodes = 1\n\
    [[group]]\nname = 'g'\npartitions = 1\ntablets = 1\nsegment_mb = 1\n";

struct Folder(TempDir);

impl Folder {
    fn with(input: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.0.path().join("in"), input).unwrap();
        folder
    }

    /// With the file `in` as standard input.
    fn lakepress(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lakepress"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command.stdin(File::open(self.0.path().join("in")).unwrap());
        command
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

fn refusal(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn no_output_replaces_the_file_behind_standard_input() {
    for (input, arguments) in [
        (PASTE, "import - -o in"),
        (PASTE, "import -o ./in"),
        (SNAPSHOT, "simulate --from - --seconds 5 --trace in"),
        (SCENARIO, "simulate - --trace in"),
        ("{}", "simulate steady --seconds 5 --settings - --trace in"),
        (SCENARIO, "compare - --chart in"),
    ] {
        let folder = Folder::with(input);
        let error = refusal(folder.lakepress(arguments).output().unwrap());
        assert!(error.contains("it is an input of this command"), "{arguments}: {error}");
        assert_eq!(folder.read("in"), input, "{arguments}");
    }
}

#[test]
fn closed_pipes_change_neither_files_nor_the_exit_status() {
    // The long table overflows the output's buffer before the chart is written.
    let compare = format!("compare {} --seeds 1 --chart out", "in ".repeat(60));
    for (input, arguments, status, written) in [
        (PASTE, "import in -o out", 0, Some("\"partitions\"")),
        (SCENARIO, &compare, 0, Some("</svg>")),
        (PASTE, "diagnose in --all --json --check", 4, None),
        (PASTE, "decide in", 1, None),
    ] {
        let folder = Folder::with(input);
        let mut command = folder.lakepress(arguments);
        let ended = command.stdout(closed_pipe()).stderr(closed_pipe()).status().unwrap();
        assert_eq!(ended.code(), Some(status), "{arguments}");
        assert!(written.is_none_or(|text| folder.read("out").contains(text)), "{arguments}");
    }
}

#[test]
fn a_huge_scenario_or_settings_file_is_refused_unread() {
    let folder = Folder::with("");
    File::create(folder.0.path().join("in")).unwrap().set_len(1 << 30).unwrap();
    for arguments in
        ["simulate in", "simulate -", "tune in", "config --settings in", "compare --policy in"]
    {
        let error = refusal(folder.lakepress(arguments).output().unwrap());
        assert!(error.contains("cannot read") && error.contains("limit of 16 MiB"), "{error}");
    }
}

#[test]
fn a_chart_holds_only_characters_that_xml_allows() {
    let folder = Folder::with(&format!("name = \"a\\uFFFF\\uFFFE\\u0001<b\"\n{SCENARIO}"));
    assert!(folder.lakepress("compare in --chart out.svg").output().unwrap().status.success());
    assert!(folder.read("out.svg").contains(r">a\u{ffff}\u{fffe}\u{1}&lt;b<"));
}
