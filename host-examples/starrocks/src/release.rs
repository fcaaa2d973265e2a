//! What each release prints and offers to an operator. Its defaults and rules are the core's.

use lakepress_core::settings::Release;

/// The first release that has a thing, on each branch that got it: see [`Release::has`].
type Since = &'static [Release];

pub const BE_CONFIGS_UPDATE: Since = &[Release(3, 1, 7), Release(3, 2, 3)];
pub const PARTITIONS_META: Since = &[Release(3, 1, 9), Release(3, 2, 4)];
/// Any frontend answers `SHOW PROC '/compactions'` with the leader's jobs.
pub const JOBS_FROM_LEADER: Since = &[Release(3, 1, 11), Release(3, 2, 7)];
/// `be_cloud_native_compactions` lists compute nodes, and not only backends.
pub const TABLETS_OF_COMPUTE_NODES: Since = &[Release(3, 1, 11), Release(3, 2, 7)];
/// The job list gives a partition's id in place of its name.
pub const IDS_IN_JOBS: Since = &[Release(3, 2, 3)];
pub const WAREHOUSES: Since = &[Release(3, 3, 0)];
/// `ALTER TABLE … COMPACT` always forces a base compaction.
pub const MANUAL_FORCES_BASE: Since = &[Release(3, 3, 6)];
/// The slowdown of loads asks by logical partition id, and can miss a partition's score.
pub const SLOWDOWN_OVERLOOKS: Since = &[Release(3, 4, 0)];
/// New tables bundle their files, unless they are told not to.
pub const BUNDLING: Since = &[Release(4, 0, 0)];

// These stand for the releases that print certain columns and settings.
pub const V3_1: Release = Release(3, 1, 7);
pub const V3_3: Release = Release(3, 3, 14);
pub const V3_5: Release = Release(3, 5, 0);
pub const V3_5_RENAMED: Release = Release(3, 5, 2);

/// How the release's rules are known, unless runs were recorded from its own scheduler.
pub fn provenance(release: Release) -> Option<&'static str> {
    match release {
        V3_1 | V3_5 | Release(4, 1, ..5) => None,
        Release(3, 0, _) => Some("are taken to be those of 3.1.0"),
        Release(4, 0, _) => Some("are taken to be those recorded from 4.1"),
        Release(3, ..) => Some("are read from StarRocks' source, and not recorded"),
        Release(4, 1 | 2, _) => {
            Some("are those recorded from 4.1, with the order that the release notes give")
        }
        _ => Some("are not known, and are taken to be those of 4.2"),
    }
}
