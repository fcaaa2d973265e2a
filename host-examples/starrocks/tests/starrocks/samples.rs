//! Every sample, in every form, gives its known answers.

use crate::*;

#[test]
fn every_form_gives_the_expected_statuses_with_or_without_fe_conf() {
    for form in FORMS {
        for files in [Files::of(form), Files::of(form).with_conf(form)] {
            let report = files.report();
            assert_eq!(statuses(&report), expected(form), "{form}");
            assert_eq!((report.warnings, report.missing), (vec![], vec![]), "{form}");
        }
    }
}

#[test]
fn every_form_gives_the_same_findings_worst_first() {
    let of_3_5: &[(&str, &[u64])] = &[
        ("failure_loop", &[55023]),
        ("unpublished_commit", &[49820]),
        ("loads_slowed", &[55023, 70483, 76059]),
        ("job_failed", &[45657]),
        ("node_dead", &[]),
        ("slots_exhausted", &[26835, 45657, 72892, 23798]),
        ("hot_tablet", &[23798]),
        ("disabled", &[70483, 91473, 90155]),
        ("conf_disagrees", &[]),
    ];
    let of_3_1: &[(&str, &[u64])] = &[
        ("failure_loop", &[30414]),
        ("unpublished_commit", &[33505]),
        ("job_failed", &[13898]),
        ("node_dead", &[]),
        ("slots_exhausted", &[13898, 12239]),
        ("hot_tablet", &[12239]),
    ];
    for form in FORMS {
        let report = Files::of(form).with_conf(form).report();
        let (findings, slots, starts) = match &form[..3] {
            "3.5" => (of_3_5, (28, 48), [59547, 48001, 74303]),
            _ => (of_3_1, (12, 32), [32080, 17491, 16143]),
        };
        let found: Vec<_> =
            report.findings.iter().map(|it| (it.code, ids(&it.partitions))).collect();
        assert_eq!(
            found,
            Vec::from_iter(findings.iter().map(|(code, ids)| (*code, ids.to_vec()))),
            "{form}"
        );
        assert_eq!((report.cluster.slots_used, report.cluster.slots_limit), slots, "{form}");
        assert_eq!(ids(&report.cluster.starts), starts, "{form}");
    }
}

#[test]
fn another_limit_changes_only_what_starts() {
    let answers: [(&str, i32, &[u64]); 6] = [
        ("3.5", 0, &[]),
        ("3.5", 24, &[]),
        ("3.5", 64, &[59547, 48001, 74303, 26835]),
        ("3.5", 100, &[59547, 48001, 74303, 26835, 45657, 72892, 23798]),
        ("3.1", 8, &[]),
        ("3.1", 48, &[32080, 17491, 16143, 13898]),
    ];
    for (version, limit, starts) in answers {
        for form in FORMS.iter().filter(|form| form.starts_with(version)) {
            let report = Files::of(form)
                .what_if(SettingsData::default().with("lake_compaction_max_tasks", limit));
            let mut answer = expected(form);
            for (id, status) in answer.iter_mut().filter(|(_, status)| status.starts_with('w')) {
                *status =
                    if starts.contains(id) { "would_start" } else { "waiting_for_slots" }.into();
            }
            assert_eq!(statuses(&report), answer, "{form} at {limit}");
            assert_eq!(ids(&report.what_if.unwrap().starts), starts, "{form} at {limit}");
        }
    }
}

#[test]
fn deadlines_follow_from_the_history_and_the_delays_in_force() {
    let diagnosis = Files::of("3.5/csv").diagnose(&Options::default()).unwrap();
    let data = diagnosis.snapshot.to_data();
    let wait_ms =
        |id| data.partitions.iter().find(|it| it.id.0 == id).unwrap().not_before_ms - data.now_ms;
    assert_eq!((wait_ms(55023), wait_ms(57870)), (39_000, 7_000));

    let delay = "lake_min_compaction_interval_ms_on_failure";
    let shorter = Files::of("3.5/csv").what_if(SettingsData::default().with(delay, 21_000));
    assert_eq!(statuses(&shorter)[&55023], "would_start");
    let conf = format!("{delay} = 314000");
    assert_eq!(
        statuses(&Files::of("3.5/csv").with("fe.conf", &conf).report())[&45657],
        "cooling_down"
    );
    let before_it_was_a_setting = Files::of("3.1/mysql-table").with("fe.conf", &conf).report();
    assert_eq!(statuses(&before_it_was_a_setting), expected("3.1"));
}

#[test]
fn a_policy_that_backs_off_sees_the_failures_in_a_row() {
    let mut options = Options::default();
    options.changes.push(lakepress_core::Preset::Adaptive.into());
    let data = Files::of("3.5/csv").diagnose(&options).unwrap().snapshot.to_data();
    let partition = |id| data.partitions.iter().find(|it| it.id.0 == id).unwrap();
    let delay_ms = |id, age_ms| partition(id).not_before_ms + age_ms - data.now_ms;
    assert_eq!([55023, 45657, 25518].map(|id| partition(id).failures), [5, 1, 0]);
    assert!(delay_ms(55023, 21_000) > delay_ms(45657, 313_000));
}
