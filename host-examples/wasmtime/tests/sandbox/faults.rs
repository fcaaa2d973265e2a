use crate::*;
use lakepress_core::driver::Engine;
use lakepress_core::{ErrorCode, Preset, SettingsData, TxnId};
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
        assert_eq!(sandboxed.snapshot().unwrap(), linked.snapshot().to_data());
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
    assert_eq!(sandboxed.snapshot().unwrap(), linked.snapshot().to_data());
}

#[test]
fn a_cluster_that_fits_the_limit_goes_on_when_its_snapshot_does_not() {
    let component = BUILT_IN.clone().with_limits(Limits::new(MEMORY, Duration::from_secs(120)));
    let (mut sandboxed, mut linked) = pair(&component);
    for first in (1_000..31_000).step_by(500) {
        let new =
            |id| format!(r#"{{"partition": {{"partition": {id}, "tablets": [{{"id": 1}}]}}}}"#);
        let batch: Vec<Event> =
            (first..first + 500).map(|id| json::read(new(id)).unwrap()).collect();
        linked.apply_all(&batch).unwrap();
        sandboxed.apply_all(&batch).or_else(|_| sandboxed.apply_all(&batch)).unwrap();
    }
    assert!(matches!(sandboxed.swap(&component), Err(Error::Fault(Fault::OutOfMemory(_)))));
    assert_eq!(sandboxed.poll(60_200).unwrap(), linked.poll(60_200));

    // Long enough for the journal to want a snapshot, which costs only that call.
    let long = format!("[{}]", " ".repeat(1 << 20));
    let faults = (0..40).filter(|_| sandboxed.apply_json(&long).is_err()).count();
    assert!((1..=4).contains(&faults), "{faults}");
    sandboxed.swap(&BUILT_IN).unwrap();
    assert_eq!(sandboxed.snapshot().unwrap(), linked.to_data());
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
    assert_eq!(sandboxed.snapshot().unwrap(), before);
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
