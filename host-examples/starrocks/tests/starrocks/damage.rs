//! A cut-off or ambiguous input gets a message, never a quiet wrong answer.

use crate::*;

#[test]
fn a_file_cut_within_a_line_is_refused_or_warned_of() {
    for (form, name) in [
        ("3.5/csv", "proc_compactions.csv"),
        ("3.5/csv", "frontend_config.csv"),
        ("3.5/mysql-batch", "show_compute_nodes.tsv"),
        ("3.5/mysql-batch", "now.tsv"),
        ("3.5/mysql-vertical", "show_partitions.logs.audit.txt"),
        ("3.1/mysql-table", "proc_compactions.txt"),
        ("3.1/one-paste.txt", "one-paste.txt"),
    ] {
        let text = &Files::of(form).0[name];
        let step = text.len() / 150 + 1;
        for end in (4..text.trim_end().len()).step_by(step) {
            let cut = &text[..end];
            if cut.trim_end_matches(' ').ends_with(['\n', '\r']) {
                continue;
            }
            match Files::default().with(name, cut).diagnose(&Options::default()) {
                Err(error) => {
                    assert!(error.file.as_deref() == Some(name) && error.line.is_some(), "{error}")
                }
                Ok(diagnosis) => {
                    let warned = diagnosis.report.warnings.iter().any(|it| it.starts_with(name));
                    // Between a transcript's results, a cut only leaves some out.
                    let between = form.contains("paste")
                        && !cut.lines().last().unwrap().starts_with(['|', '+', '*']);
                    assert!(warned || between, "{form}/{name} cut at {end}");
                }
            }
        }
    }
}

#[test]
fn a_fault_names_its_file_line_and_cause() {
    let jobs = "Partition\tTxnID\tStartTime\tCommitTime\tFinishTime\tError\n";
    let partitions = "PartitionId,Buckets,AvgCS,P50CS,MaxCS\n";
    let running = |txn| format!("a.b.1\t{txn}\t2025-06-10 14:00:00\tNULL\tNULL\tNULL\n");
    for (text, message) in [
        ("hello\n".to_string(), "line 1: no header of a known result"),
        ("PartitionId,PartitionName\n1,p\n".into(), "line 1: the column MaxCs is missing"),
        (format!("MaxCS,{partitions}"), "line 1: the header has two columns called MaxCs"),
        (format!("{partitions}1,2,3\n"), "line 2: this row has 3 of the header's 5 values"),
        (format!("{partitions}1,2,3,4,5,6\n"), "line 2: this row has 6 values"),
        (format!("{partitions}\n1,2,3,4,\"5\n"), "line 3: a quote that opens here never closes"),
        (format!("{partitions}1,2,3,4,NaN\n"), "line 2: MaxCS `NaN` is not a number"),
        (
            format!("{partitions}1,2,3,4,\"1,500\"\n"),
            "line 2: MaxCS `1,500` could have a decimal comma",
        ),
        (format!("{partitions}1,2000000,3,4,5\n"), "line 2: Buckets exceeds the limit"),
        (
            format!("{partitions}1,2,395.83,407.00,41"),
            "line 2: the text is cut off in this row's last value",
        ),
        (format!("{jobs}{}", &running(1)[..37]), "line 2: this row has 5 of"),
        (
            format!("{jobs}{}", &running(1)[..40]),
            "line 2: the text is cut off in this row's last value",
        ),
        (format!("{jobs}{}{}", running(1), running(2)), "line 3: transactions 1 and 2 both run"),
        (format!("{jobs}{}3 rows in set\n", running(1)), "line 3: the client counted 3 rows"),
        (jobs.replace('\t', "  "), "line 1: this header's tabs became spaces"),
        (
            "now()\n06/10/2025 14:00:00\n".into(),
            "line 2: now() `06/10/2025 14:00:00` could have the day or the month first",
        ),
        (
            "now()\n2025-06-10 14:00\n".into(),
            "line 2: now() `2025-06-10 14:00` is not a time with seconds",
        ),
        ("| 1 | 2 |\n+---+---+\n".into(), "line 1: this table has no header"),
        (
            "+---+\n| now() |\n+---+\n| 2025-06-10 14:00:00 |\n".into(),
            "line 4: the table is cut off",
        ),
        (
            "*** 2. row ***\nnow(): 2025-06-10 14:00:00\n".into(),
            "line 1: row 2 stands where row 1 should",
        ),
    ] {
        let error = Files::default().with("it.txt", text).error();
        assert!(error.starts_with(&format!("it.txt: {message}")), "{error}");
    }
}

#[test]
fn too_many_buckets_are_refused_before_they_are_made() {
    let rows: String = (1..100).map(|id| format!("{id},1000000,1,1,1\n")).collect();
    let error = Files::default()
        .with("p", format!("PartitionId,Buckets,AvgCS,P50CS,MaxCS\n{rows}"))
        .error();
    assert!(error.starts_with("p: line 100: the exports name 99000000 buckets"), "{error}");
}

#[test]
fn two_moments_or_clusters_are_not_mixed() {
    let paste = |version| Files::of(&format!("{version}/one-paste.txt")).0["one-paste.txt"].clone();
    let error = Files::default().with("a", paste("3.1")).with("b", paste("3.5")).error();
    assert!(error.starts_with("b: line 5: now() differs from a, line 5"), "{error}");

    let again = "Key\tValue\nlake_compaction_max_tasks\t0\n";
    assert!(
        Files::default()
            .with("a", paste("3.5"))
            .with("b", again)
            .error()
            .contains("differs from a")
    );
    let later_in_one_text = Files::default().with("a", paste("3.5") + again).report();
    assert_eq!(later_in_one_text.cluster.slots_limit, 0);
    assert!(later_in_one_text.warnings[0].contains("this later row counts"));
}

#[test]
fn an_empty_file_does_not_pass_for_an_idle_cluster() {
    for name in [
        "be_cloud_native_compactions.csv",
        "proc_compactions.csv",
        "frontend_config.csv",
        "now.csv",
    ] {
        assert!(!Files::of("3.5/csv").with(name, "").report().warnings.is_empty(), "{name}");
    }
}

#[test]
fn an_ambiguous_time_that_can_be_done_without_is_warned_of_where_it_matters() {
    for (name, without, warned) in [
        ("show_compute_nodes.csv", "nothing", true),
        ("partitions_meta.csv", "now", true),
        ("partitions_meta.csv", "nothing", true),
        ("show_backends.csv", "nodes", false),
    ] {
        let files = Files::of("3.5/csv").without(&[without]);
        let ambiguous = files.0[name].replace("2025-06-10", "06/10/2025");
        let report = files.with(name, ambiguous).diagnose(&Options::default()).unwrap().report;
        let names_cause = |it: &String| it.starts_with(name) && it.contains("day or the month");
        assert_eq!(report.warnings.iter().any(names_cause), warned, "{name} without {without}");
    }
}
