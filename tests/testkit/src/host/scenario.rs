//! The generator of a host's trials. It shrinks towards no faults and no restarts.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

pub const NODES: u64 = 2;
pub const PARTITIONS: u64 = 3;

#[derive(Clone, Debug)]
pub struct Scenario {
    /// Each happens this many milliseconds after the one before.
    pub incidents: Vec<(u64, Incident)>,
    /// What becomes of the host's calls of each kind, in their order. Later calls succeed.
    pub begins: Vec<Fate>,
    pub tasks: Vec<Fate>,
    pub commits: Vec<Fate>,
}

#[derive(Clone, Copy, Debug)]
pub enum Incident {
    /// A load makes this partition due.
    Load(u64),
    /// The host and its scheduler are lost, and new ones start.
    Restart,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Fate {
    pub ending: Ending,
    pub takes_ms: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Succeeds,
    Refused,
    /// The call breaks before it has its effect.
    RequestLost,
    /// The call has its effect, and then breaks.
    AnswerLost,
    Hangs,
}

pub fn scenarios() -> impl Strategy<Value = Scenario> {
    use Ending::{AnswerLost, Hangs, Refused, RequestLost, Succeeds};
    let incident =
        prop_oneof![6 => (1..=PARTITIONS).prop_map(Incident::Load), 1 => Just(Incident::Restart)];
    let pause_ms = select(vec![0, 10, 500, 3_000, 70_000, 400_000]);
    (
        vec((pause_ms, incident), 1..12),
        fates(vec![Succeeds, Succeeds, Refused, Hangs]),
        fates(vec![Succeeds, Succeeds, Succeeds, Succeeds, Refused, RequestLost, Hangs]),
        fates(vec![Succeeds, Refused, RequestLost, AnswerLost]),
    )
        .prop_map(|(incidents, begins, tasks, commits)| Scenario {
            incidents,
            begins,
            tasks,
            commits,
        })
}

fn fates(endings: Vec<Ending>) -> impl Strategy<Value = Vec<Fate>> {
    // The longest is beyond every preset's `begin_timeout_ms`.
    let takes_ms = select(vec![0, 0, 20, 20, 300, 2_000, 45_000, 1_200_000]);
    vec((select(endings), takes_ms).prop_map(|(ending, takes_ms)| Fate { ending, takes_ms }), 0..6)
}
