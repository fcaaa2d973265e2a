//! `fe.conf` and `ADMIN SET FRONTEND CONFIG`.

use crate::Files;
use lakepress_core::SettingsData;
use lakepress_starrocks::{Options, admin_set, fe_conf};

fn max_tasks(limit: i64) -> SettingsData {
    SettingsData::default().with("lake_compaction_max_tasks", limit)
}

#[test]
fn fe_conf_is_read_as_java_reads_it() {
    for text in [
        "lake_compaction_max_tasks=24",
        "\u{feff}lake_compaction_max_tasks : 24 \r\n",
        "secret = x\r  lake_compaction_max_tasks 24\r",
        "lake_compaction_max_tasks = 8\n# a comment \\\nlake_compaction_max_tasks = 2\\\n  4",
        "lake_compaction_max_tasks = 24\nJAVA_OPTS = -Xmx8g \\\n lake_compaction_max_tasks = 1",
        "lake_compaction_max_tasks = 24\n! lake_compaction_max_tasks = 1\nlake_compaction_new = 1",
    ] {
        assert_eq!(fe_conf::parse(text), Ok(max_tasks(24)), "{text:?}");
    }
}

#[test]
fn an_old_name_gives_the_new_one() {
    let expected = SettingsData::default().with("lake_compaction_disable_ids", "3;7");
    assert_eq!(fe_conf::parse("lake_compaction_disable_tables = 7;3"), Ok(expected));
}

#[test]
fn a_bad_value_is_placed_but_not_repeated() {
    let error = fe_conf::parse("a = b\nlake_compaction_max_tasks = \\\nsecret = DO-NOT-ECHO");
    assert_eq!(
        error.unwrap_err().to_string(),
        "line 2: lake_compaction_max_tasks: expected a whole number from -2147483648 to 2147483647"
    );
}

#[test]
fn admin_set_takes_any_case_quotes_and_comments() {
    for sql in [
        r#"ADMIN SET FRONTEND CONFIG ("lake_compaction_max_tasks" = "64")"#,
        "ADMIN SET FRONTEND CONFIG ('lake_compaction_max_tasks' = '64') with Persistent;",
        "-- more\nadmin set /* all */ frontend\nconfig('lake_compaction_max_tasks'='64');\n",
        "ADMIN SET FRONTEND CONFIG ('lake_compaction_max_tasks' = '1');
         ADMIN SET FRONTEND CONFIG ('lake_compaction_max_tasks' = '64');",
    ] {
        assert_eq!(admin_set::parse(sql), Ok(max_tasks(64)), "{sql}");
    }
}

#[test]
fn admin_set_names_the_line_and_cause_and_nothing_else() {
    for (sql, line, cause) in [
        ("", 1, "expected `ADMIN`"),
        ("ADMINSET", 1, "expected `ADMIN`"),
        ("ADMIN SET FRONTEND CONFIG\n('DO-NOT-ECHO' = 'DO-NOT-ECHO')", 2, "only compaction"),
        ("ADMIN SET FRONTEND CONFIG ('lake_compaction_max_task' = '1')", 1, "did you mean"),
        ("ADMIN SET FRONTEND CONFIG ('lake_compaction_max_tasks' = 'DO-NOT-ECHO')", 1, "number"),
        ("ADMIN SET FRONTEND CONFIG ('lake_compaction_max_tasks' =\n\n8)", 3, "value in quotes"),
        ("ADMIN SET FRONTEND CONFIG ('lake_compaction_max_tasks' = '8", 1, "closing quote"),
        ("ADMIN SET FRONTEND CONFIG ('lake_compaction_max_tasks' = '8') DO-NOT-ECHO", 1, "`;`"),
    ] {
        let error = admin_set::parse(sql).unwrap_err();
        assert_eq!(error.line, Some(line), "{sql}");
        assert!(error.message.contains(cause) && !error.message.contains("ECHO"), "{error}");
    }
}

#[test]
fn an_empty_value_means_the_default() {
    let text = "lake_compaction_max_tasks = 8\nlake_compaction_max_tasks =\nlake_compaction_sorter";
    assert_eq!(fe_conf::parse(text), Ok(SettingsData::default()));
}

#[test]
fn a_value_from_the_environment_is_refused_as_a_setting_and_warned_of_in_a_diagnosis() {
    let line = "lake_compaction_max_tasks = ${DO-NOT-ECHO}\n";
    let cause = "line 1: lake_compaction_max_tasks comes from the frontend's environment";
    let error = fe_conf::parse(line).unwrap_err();
    assert_eq!(error.to_string(), format!("{cause}: write its value instead"));
    let overridden =
        format!("{line}lake_compaction_warehouse=${{W}}\nlake_compaction_max_tasks=24");
    assert_eq!(fe_conf::parse(&overridden), Ok(max_tasks(24)));

    let live = "Key\tValue\nlake_compaction_max_tasks\t8\n";
    for name in ["fe.conf", "pasted.txt"] {
        let files = Files::of("3.5/csv").without(&["config"]).with("live.tsv", live);
        let report = files.with(name, line).diagnose(&Options::default()).unwrap().report;
        assert_eq!(report.warnings, [format!("{name}, {cause}, so this line is left out.")]);
        assert!(report.findings.iter().all(|it| it.code != "conf_disagrees"));
    }
}

#[test]
fn a_key_with_capitals_is_read_with_a_warning() {
    let line = "LAKE_COMPACTION_MAX_TASKS = 24";
    assert_eq!(fe_conf::parse(line), Ok(max_tasks(24)));
    let diagnosis = Files::of("3.5/csv").with("fe.conf", line).diagnose(&Options::default());
    let warning = "fe.conf, line 1: this is read as lake_compaction_max_tasks, but a frontend \
        ignores a key with capitals.";
    assert_eq!(diagnosis.unwrap().report.warnings, [warning]);
}

#[test]
fn any_word_but_true_is_false_and_a_misleading_one_is_warned_of() {
    let off = SettingsData::default().with("lake_enable_ingest_slowdown", false);
    for (word, warnings) in [("0", 0), ("FALSE", 0), ("1", 1), ("true # on", 1)] {
        let line = format!("lake_enable_ingest_slowdown = {word}");
        assert_eq!(fe_conf::parse(&line).as_ref(), Ok(&off), "{word}");
        assert_eq!(Files::of("3.5/csv").with("fe.conf", line).report().warnings.len(), warnings);
    }
}
