//! Input as operators paste it.

use crate::*;

fn redrawn(paste: &str, rule_every_row: bool) -> String {
    let mut lines = Vec::new();
    let (mut borders, mut inner, mut rows) = (0, String::new(), 0);
    for line in paste.lines() {
        if line.starts_with("+-") {
            let [left, joint, right] =
                [["╒", "╤", "╕"], ["╞", "╪", "╡"], ["╘", "╧", "╛"]][borders % 3];
            let middle = line[1..line.len() - 1].replace('-', "═").replace('+', joint);
            inner = format!("├{}┤", line[1..line.len() - 1].replace('-', "─").replace('+', "┼"));
            lines.push(format!("{left}{middle}{right}"));
            (borders, rows) = (borders + 1, 0);
            continue;
        }
        if line.starts_with('|') && rows > 0 && rule_every_row {
            lines.push(inner.clone());
        }
        rows += 1;
        lines.push(line.replace('|', "│"));
    }
    lines.join("\n") + "\n"
}

#[test]
fn tables_may_be_drawn_with_box_characters() {
    for rule_every_row in [false, true] {
        let paste = Files::of("3.5/one-paste.txt");
        assert_eq!(
            paste.clone().edited(|text| redrawn(text, rule_every_row)).report(),
            paste.report()
        );
    }
}

#[test]
fn every_result_can_do_without_its_header() {
    for form in ["3.5/mysql-table", "3.5/mysql-batch", "3.1/mysql-table"] {
        let mut files = Files::of(form);
        for (name, text) in
            files.0.iter_mut().filter(|(name, text)| !name.starts_with("now") && !text.is_empty())
        {
            let statement = match name.split('.').collect::<Vec<_>>()[..] {
                ["show_partitions", db, table, _] => format!("SHOW PARTITIONS FROM {db}.{table}"),
                ["frontend_config", _] => continue,
                _ => format!("SELECT * FROM {name}"),
            };
            let rows = text.lines().skip(if form.ends_with("table") { 3 } else { 1 });
            *text = format!("{statement};\n{}\n", rows.collect::<Vec<_>>().join("\n"));
        }
        let report = files.report();
        assert_eq!(statuses(&report), expected(form), "{form}");
        assert!(report.warnings[0].contains("taken from the statement"), "{form}");
    }
}

#[test]
fn a_query_of_a_few_columns_needs_only_the_max_score() {
    for text in [
        "TABLE_NAME,MAX_CS\ntrips,2450\ntrips,3\n",
        "select table_name, max_cs\nfrom information_schema.partitions_meta;\n| trips | 2450 |\n| trips | 3 |\n",
    ] {
        let report = Files::default().with("it", text).report();
        assert_eq!(
            (report.findings[0].code, report.partitions.len()),
            ("loads_refused", 2),
            "{text}"
        );
        assert!(report.findings[0].title.contains("trips"));
    }
}

#[test]
fn a_few_columns_beside_the_whole_export_count_once() {
    let few = "DB_NAME,TABLE_NAME,PARTITION_NAME,MAX_CS\nshop,customers,customers,412\n";
    let with_ids = "TABLE_NAME,PARTITION_ID,MAX_CS\norders,26835,48\n";
    for name in ["a.csv", "z.csv"] {
        for text in [few, with_ids] {
            assert_eq!(statuses(&Files::of("3.5/csv").with(name, text).report()), expected("3.5"));
        }
    }
}

#[test]
fn a_log_with_no_failed_tablet_is_called_a_log() {
    for line in [
        "I0203 09:50:11.100200 14 tablet_manager.cpp:40] published version 7",
        "2026-02-03 09:50:11,100 WARN (COMPACTION_DISPATCH|71) [CompactionScheduler.schedule():1] x=1",
    ] {
        let error = Files::default().with("it", format!("{line}\n")).error();
        assert!(error.contains("this is a log") && error.contains("diagnose --sql"), "{error}");
    }
}

/// MySQL's own client printed these, from a mock server that held the 3.5 sample.
#[test]
fn the_real_clients_output_for_the_script_is_read_whole() {
    let script = lakepress_starrocks::statements(None);
    for name in ["batch.txt", "table.txt"] {
        let text = Files::of("client").0[name].clone();
        let echoed = text.split("--------------\n").skip(1).step_by(2);
        let echoed: Vec<_> = echoed.map(|sql| format!("{};", sql.trim())).collect();
        assert_eq!(echoed.join("\n"), script, "{name}");
        let report = Files::default().with(name, text).report();
        assert_eq!(statuses(&report), expected("3.5"), "{name}");
        assert_eq!((report.warnings, report.missing), (vec![], vec![]), "{name}");
    }
}
