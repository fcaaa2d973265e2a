//! Copies as people save them give the same result as clean ones.

use crate::*;

fn assert_same(change: &str, form: &str, files: &Files) {
    let (copy, clean) = (files.report(), Files::of(form).report());
    let codes = |report: &Report| Vec::from_iter(report.findings.iter().map(|it| it.code));
    assert_eq!(statuses(&copy), expected(form), "{change} in {form}");
    assert_eq!(
        (codes(&copy), &copy.cluster),
        (codes(&clean), &clean.cluster),
        "{change} in {form}"
    );
}

/// The batch form with each line's cells changed and joined anew.
fn recut(separator: &str, change: impl Fn(&mut Vec<String>)) -> Files {
    let line = |line: &str| {
        let mut cells = line.split('\t').map(String::from).collect();
        change(&mut cells);
        cells.join(separator) + "\n"
    };
    Files::of("3.5/mysql-batch").edited(|text| text.lines().map(line).collect())
}

fn quote(cells: &mut Vec<String>) {
    *cells = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
}

#[test]
fn line_ends_case_and_what_stands_around_results_do_not_matter() {
    type Edit = fn(&str) -> String;
    let edits: [(&str, Edit); 9] = [
        ("a byte-order mark", |text| format!("\u{feff}{text}")),
        ("CRLF", |text| text.replace("\r\n", "\n").replace('\n', "\r\n")),
        ("CR", |text| text.replace("\r\n", "\n").replace('\n', "\r")),
        ("no last line break", |text| text.trim_end_matches(['\r', '\n']).into()),
        ("blank lines", |text| text.replace('\n', "\n\n")),
        ("spaces after lines", |text| text.replace("\r\n", "\n").replace('\n', "  \n")),
        ("upper case", str::to_uppercase),
        ("lower case", str::to_lowercase),
        ("a title and a warning", |text| match text {
            "" => String::new(),
            _ => format!(
                "Export, 10 June\nmysql: [Warning] Using a password can be insecure.\n{text}"
            ),
        }),
    ];
    for form in FORMS {
        for (change, edit) in edits {
            assert_same(change, form, &Files::of(form).edited(edit));
        }
    }
}

#[test]
fn separators_column_order_and_spellings_do_not_matter() {
    for separator in [",", ";", "\t", "|"] {
        assert_same(separator, "3.5/csv", &recut(separator, quote));
    }
    assert_same("reversed columns", "3.5/csv", &recut("\t", |cells| cells.reverse()));
    let german = recut(";", |cells| {
        for cell in cells.iter_mut().filter(|cell| cell.parse::<f64>().is_ok()) {
            *cell = cell.replace('.', ",");
        }
        quote(cells);
    });
    assert_same("decimal commas", "3.5/csv", &german.replaced("2025-06-10 ", "10.06.2025 "));
    let grouped = Files::of("3.5/mysql-table").replaced(" 55023 ", " 55,023 ");
    assert_same("thousands", "3.5/csv", &grouped.replaced("2025-06-10 ", "2025/06/10 "));
}

#[test]
fn utf_16_is_read() {
    let text = format!("\u{feff}{}", Files::of("3.5/one-paste.txt").0["one-paste.txt"]);
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let exports = Exports::default().read("paste", bytes).unwrap();
    assert_eq!(statuses(&exports.diagnose(&Options::default()).unwrap().report), expected("3.5"));
}

#[test]
fn files_may_be_joined_with_fe_conf_among_them() {
    for form in &FORMS[..4] {
        let joined: String = Files::of(form).with_conf(form).0.into_values().collect();
        let report = Files::default().with("-", joined).report();
        assert_eq!(statuses(&report), expected(form), "{form}");
        assert!(finding(&report, "conf_disagrees").is_some(), "{form}");
    }
}

#[test]
fn the_verbose_client_echoes_statements_and_counts_rows() {
    let batch = Files::of("3.5/mysql-batch").without(&["show_partitions"]);
    let echo = |text: &String| {
        format!(
            "--------------\nSELECT 1\n--------------\n\n{text}{} rows in set (0.01 sec)\n\n",
            text.lines().count() - 1
        )
    };
    let transcript = batch.0.values().map(echo).collect::<String>() + "Bye\n";
    assert_same("-vv", "3.5/csv", &Files::default().with("-", transcript));
}

#[test]
fn names_may_hold_any_character() {
    for (form, name) in [
        ("3.5/mysql-table", "订|单 "),
        ("3.5/mysql-table", "a | b "),
        ("3.5/mysql-vertical", "é: x"),
        ("3.5/mysql-batch", "\"o; x"),
        ("3.5/csv", "订单"),
        ("3.1/one-paste.txt", "订单"),
    ] {
        let old = if form.starts_with("3.5") { "orders" } else { "alerts" };
        let files = Files::of(form).replaced(old, name);
        assert_same(name, form, &files);
        let part = format!(".{}.", name.trim());
        assert!(files.report().partitions.iter().any(|it| it.name.contains(&part)), "{name}");
    }
}

#[test]
fn a_table_is_named_by_its_statement_its_file_or_its_partitions() {
    let paste = Files::of("3.1/one-paste.txt");
    let with_use = "mysql> use `iot`\nDatabase changed\nMySQL [iot]> show partitions\n -> from `alerts` order by 1;";
    assert_same(
        "USE",
        "3.1/one-paste.txt",
        &paste.replaced("mysql> SHOW PARTITIONS FROM iot.alerts;", with_use),
    );

    let renamed = |files: Files, names: [&str; 2]| {
        let text = |table| files.0[&format!("show_partitions.iot.{table}.txt")].clone();
        files
            .clone()
            .without(&["show_partitions"])
            .with(names[0], text("alerts"))
            .with(names[1], text("readings"))
    };
    let distinct = Files::of("3.1/mysql-table");
    assert_same(
        "any file names",
        "3.1/mysql-table",
        &renamed(distinct.clone(), ["1.txt", "2.txt"]),
    );
    let alike = distinct.replaced("p202401 ", "p20240314 ").replaced("p202403 ", "p20240317 ");
    assert_same("names that repeat", "3.1/mysql-table", &alike);
    assert_same(
        "tables in file names",
        "3.1/mysql-table",
        &renamed(alike.clone(), ["Alerts.txt", "iot_readings.txt"]),
    );
    let error = renamed(alike, ["1.txt", "2.txt"]).error();
    assert!(
        error.contains(".txt: line 2: ") && error.contains("nothing names their table"),
        "{error}"
    );
}
