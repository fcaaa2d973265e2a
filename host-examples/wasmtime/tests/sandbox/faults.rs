use crate::*;
use lakepress_core::driver::Engine;
use lakepress_core::{
    DbId, ErrorCode, NodeId, Preset, SettingsData, SnapshotData, TableId, Tablet, TabletId, TxnId,
};
use lakepress_wasmtime::{Error, Fault, Scheduler};

/// A sandboxed and a linked scheduler, both one poll and one begin past their snapshot.
fn pair(component: &Component) -> (Scheduler, lakepress_core::Scheduler) {
    let mut sandboxed = Scheduler::restore_json(component, CLUSTER).unwrap();
    let mut linked = lakepress_core::Scheduler::restore(cluster());
    let decisions = linked.poll(60_000);
    assert_eq!(sandboxed.poll(60_000).unwrap(), decisions);
    apply(&mut sandboxed, &mut linked, decisions.starts[0].began(TxnId(1)));
    (sandboxed, linked)
}

/// A snapshot names the user's policy that is deciding.
fn under(policy: &str, mut data: SnapshotData) -> SnapshotData {
    data.policy = Some(policy.into());
    data
}

fn apply(sandboxed: &mut Scheduler, linked: &mut lakepress_core::Scheduler, event: Event) {
    linked.apply(&event).unwrap();
    sandboxed.apply_all(&[event]).unwrap();
}

#[test]
fn a_fault_is_named_and_costs_only_its_call() {
    for (score, named) in [
        (PANIC, "the component panicked or trapped"),
        (LOOP, "the component ran past its limit of 2s for one call"),
        (EAT, "the component asked for more than its 16 MiB of memory"),
    ] {
        let limits = Limits::new(MEMORY, Duration::from_secs(2));
        let (mut sandboxed, mut linked) = pair(&FAULTY.clone().with_limits(limits));
        apply(&mut sandboxed, &mut linked, load(401, 4, score));
        let error = sandboxed.poll(60_200).unwrap_err();
        assert!(
            matches!(error, Error::Fault(_)) && error.to_string().starts_with(named),
            "{error}"
        );
        assert_eq!(sandboxed.snapshot().unwrap(), under("Faulty", linked.to_data()));
        assert!(sandboxed.memory_bytes() < MEMORY / 4);

        apply(&mut sandboxed, &mut linked, load(401, 5, 50.0));
        assert_eq!(sandboxed.poll(60_400).unwrap(), linked.poll(60_400));
    }
}

#[test]
fn a_million_events_leave_memory_flat_and_the_last_good_state_exact() {
    let (mut sandboxed, mut linked) = pair(&FAULTY);
    let mut peaks = [0, 0];
    for round in 0..1_000 {
        let batch: Vec<_> = (0..1_000).map(|it| load(401, round * 1_000 + it, 2.0)).collect();
        sandboxed.apply_all(&batch).unwrap();
        linked.apply_all(&batch).unwrap();
        assert_eq!(sandboxed.poll(60_000 + round).unwrap(), linked.poll(60_000 + round));
        let peak = &mut peaks[usize::from(round >= 100)];
        *peak = sandboxed.memory_bytes().max(*peak);
    }
    assert!(peaks[1] <= peaks[0] + (64 << 10), "{peaks:?}");
    apply(&mut sandboxed, &mut linked, load(401, 1_000_000, PANIC));
    assert!(matches!(sandboxed.poll(70_000), Err(Error::Fault(Fault::Trapped(_)))));
    assert_eq!(sandboxed.snapshot().unwrap(), under("Faulty", linked.to_data()));
}

/// The benchmark saves and restores a million, which takes minutes unoptimised.
#[test]
fn a_large_cluster_is_saved_explained_and_restored_in_twice_its_memory() {
    let (mut sandboxed, mut linked) = pair(&BUILT_IN);
    for first in (1_000..41_000).step_by(500) {
        let facts = |id| {
            let (partition, tablets) =
                (PartitionId(id), vec![Tablet::new(TabletId(id), NodeId(1))]);
            let (table, db, version) = (TableId(id / 100), DbId(1), Version(1));
            let known = Event::Partition { partition, table, db, name: None, version, tablets };
            [known, load(id, 2, (id % 20) as f64)]
        };
        let batch: Vec<_> = (first..first + 500).flat_map(facts).collect();
        assert_eq!(sandboxed.apply_all(&batch).unwrap(), linked.apply_all(&batch).unwrap());
    }
    assert_eq!(sandboxed.poll(60_200).unwrap(), linked.poll(60_200));

    let limits = Limits::new(2 * sandboxed.sandbox_bytes(), Duration::from_secs(120));
    sandboxed.swap(&BUILT_IN.clone().with_limits(limits)).unwrap();
    assert_eq!(sandboxed.poll(60_400).unwrap(), linked.poll(60_400));
    assert!(sandboxed.snapshot().unwrap() == linked.to_data());
    assert!(
        sandboxed.explain_all(60_400).unwrap().into_iter().eq(linked.explain(60_400).partitions())
    );
}

#[test]
fn later_facts_and_decisions_cross_as_documents() {
    let mut sandboxed = Scheduler::new(&BUILT_IN, &Preset::Adaptive.into(), 0).unwrap();
    let events: Vec<Event> = json::read(
        r#"[{"node": {"node": 1, "alive": true}}, {"node_threads": {"node": 1, "threads": 2}},
        {"partition": {"partition": 7, "tablets": [{"id": 1, "node": 1}]}},
        {"loaded": {"partition": 7, "version": 2, "scores": 80, "at_ms": 0}},
        {"tablet_stats": {"partition": 7, "version": 2, "tablets": [{"id": 1, "score": 80, "bytes": 500}]}},
        {"committed": {"txn": 3}}]"#,
    )
    .unwrap();
    let notices = sandboxed.apply_all(&events).unwrap();
    assert_eq!(Vec::from_iter(notices.iter().map(|it| (it.index, it.ignored))), [(5, true)]);
    assert_eq!(sandboxed.poll(1000).unwrap().starts[0].bytes, Some(500));

    let mut options = lakepress_core::TableOptions::default();
    options.min_score = Some(f64::NAN);
    let refused = sandboxed.apply_all(&[Event::TableOptions { table: TableId(1), options }]);
    assert!(matches!(refused, Err(Error::Refused(it)) if it.code == ErrorCode::InvalidValue));
}

#[test]
fn a_swap_keeps_every_job_and_changes_the_order() {
    let (mut sandboxed, linked) = pair(&BUILT_IN);
    let roomy = SettingsData::default().with("lake_compaction_max_tasks", 7);
    sandboxed.apply_all(&[load(401, 4, 500.0)]).unwrap();
    let next = |it: &mut Scheduler| it.what_if(&roomy, 60_200).unwrap().starts[0].partition.0;
    let before = sandboxed.snapshot().unwrap();
    assert_eq!(next(&mut sandboxed), 401);

    sandboxed.swap(&OWN).unwrap();
    assert_eq!(sandboxed.snapshot().unwrap(), under("BusiestFirst", before));
    assert_eq!(sandboxed.jobs().unwrap(), Vec::from_iter(linked.jobs().cloned()));
    assert_eq!(&sandboxed.history().unwrap(), linked.history());
    assert_eq!(next(&mut sandboxed), 201);
}

#[test]
fn a_swap_rescues_from_a_broken_policy_and_refuses_to_go_back() {
    let (mut sandboxed, mut linked) = pair(&FAULTY);
    apply(&mut sandboxed, &mut linked, load(401, 4, PANIC));
    sandboxed.poll(60_200).unwrap_err();
    sandboxed.swap(&BUILT_IN).unwrap();
    assert!(matches!(sandboxed.swap(&FAULTY), Err(Error::Fault(Fault::Trapped(_)))));
    assert_eq!(sandboxed.poll(60_200).unwrap(), linked.poll(60_200));
}

#[test]
fn bad_input_is_refused_and_is_no_fault() {
    let typo = SettingsData::default().with("lake_compaction_max_task", 1);
    let Err(Error::Refused(error)) = Scheduler::new(&BUILT_IN, &typo, 0) else { panic!() };
    assert_eq!(error.code, ErrorCode::UnknownSetting);

    let mut scheduler = Scheduler::new(&BUILT_IN, &Preset::MaxFirst.into(), 0).unwrap();
    let Err(Error::Refused(error)) = scheduler.explain(0, PartitionId(7)) else { panic!() };
    assert_eq!(error.to_string(), "partition: no partition has the id 7");
    let settings = lakepress_core::Settings::new(&scheduler.settings().unwrap()).unwrap();
    assert_eq!(settings.preset(), Preset::MaxFirst);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    for (bytes, named) in [
        (&b"{}"[..], "not a WebAssembly file"),
        (b"\0asm\x01\0\0\0", "a core module"),
        (b"\0asm\x0d\0\x01\0", "lakepress:core/compaction"),
        (b"\0asm\x0d\0\x01\0\x01\x7f", "not a lakepress component"),
    ] {
        let error = Component::new(bytes).unwrap_err().to_string();
        assert!(error.contains(named), "{error}");
    }
}
