//! What an error text says went wrong, and what to do about that.

/// In the order that they are tested: a store's answer is more telling than the words around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    StoreDenies,
    StoreThrottles,
    UploadLost,
    FileMissing,
    Store,
    Memory,
    DiskFull,
    Corruption,
    Cancelled,
    Timeout,
    Unreachable,
    Unknown,
}

const PHRASES: &[(Cause, &[&str])] = &[
    (
        Cause::StoreDenies,
        &[
            "statuscode=401",
            "statuscode=403",
            "accessdenied",
            "access denied",
            "expiredtoken",
            "invalidaccesskeyid",
            "signaturedoesnotmatch",
        ],
    ),
    (
        Cause::StoreThrottles,
        &["statuscode=429", "statuscode=503", "slowdown", "reduce your request rate"],
    ),
    (Cause::UploadLost, &["multipart upload", "nosuchupload"]),
    (
        Cause::FileMissing,
        &["statuscode=404", "nosuchkey", "no such file", "not found:", "does not exist"],
    ),
    (Cause::Store, &["statuscode=", "starlet err"]),
    (
        Cause::Memory,
        &[
            "memory limit",
            "memory of process",
            "out of memory",
            "mem limit",
            "mem usage",
            "bad_alloc",
            "allocate memory",
        ],
    ),
    (Cause::DiskFull, &["no space left", "disk is full"]),
    (Cause::Corruption, &["corruption", "checksum", "bad page", "bad magic", "decode failed"]),
    (Cause::Cancelled, &["aborted on demand", "cancelled", "canceled"]),
    (Cause::Timeout, &["timeout", "timed out"]),
    (
        Cause::Unreachable,
        &[
            "connection refused",
            "connection reset",
            "fail to connect",
            "not connected",
            "rpcexception",
            "shutdown in progress",
        ],
    ),
];

impl Cause {
    pub fn of(error: &str) -> Self {
        // Buckets, hosts and tables can be called anything, so words that hold a path or a dotted
        // name are left out.
        let is_name = |word: &str| word.contains('/') || word.trim_end_matches('.').contains('.');
        let error = error.to_ascii_lowercase();
        let words = error.split([' ', '[', ']', '(', ')']).filter(|word| !is_name(word));
        let text = words.collect::<Vec<_>>().join(" ");
        let found =
            PHRASES.iter().find(|(_, phrases)| phrases.iter().any(|it| has_phrase(&text, it)));
        found.map_or(Self::Unknown, |(cause, _)| *cause)
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::StoreDenies => {
                "The object store denies access: check the storage volume's credentials and the bucket's policy."
            }
            Self::StoreThrottles => {
                "The object store is throttling: ask for a higher request rate, or run less against that bucket."
            }
            Self::UploadLost => {
                "The object store rejected a multipart upload: check for a rule that aborts unfinished uploads, and the store's own log."
            }
            Self::FileMissing => {
                "A file or its metadata is missing: check whether a lifecycle rule or another cluster deletes from the bucket."
            }
            Self::Store => {
                "The object store gave an error: check its health, and the nodes' path to it."
            }
            Self::Memory => "The node ran out of memory: give it more, or run less on it.",
            Self::DiskFull => {
                "A node's disk is full: free some space, or lower its data cache's quota."
            }
            Self::Corruption => {
                "Data could not be decoded. If other nodes read that tablet, this node's cached copy is damaged; if none does, the stored file is."
            }
            Self::Cancelled => {
                "The job was cancelled, by an operator or because another of its tasks failed."
            }
            Self::Timeout => {
                "Something took too long: check the load on the nodes, and their path to the frontend and the store."
            }
            Self::Unreachable => "A node did not answer: check whether it restarted or was killed.",
            Self::Unknown => "The error does not give the cause; the nodes' logs will.",
        }
    }
}

/// The phrase must not be a part of a longer name, as `timeout` is of `session_timeout_events`.
fn has_phrase(text: &str, phrase: &str) -> bool {
    let joins = |it: char| matches!(it, '_' | '-');
    text.match_indices(phrase).any(|(at, _)| {
        !text[..at].ends_with(joins) && !text[at + phrase.len()..].starts_with(joins)
    })
}

/// The items of each cause, the causes in the order of their first items.
pub fn grouped<T>(items: Vec<T>, error: impl Fn(&T) -> &str) -> Vec<(Cause, Vec<T>)> {
    let mut groups: Vec<(Cause, Vec<T>)> = Vec::new();
    for item in items {
        let cause = Cause::of(error(&item));
        match groups.iter_mut().find(|(own, _)| *own == cause) {
            Some((_, group)) => group.push(item),
            None => groups.push((cause, vec![item])),
        }
    }
    groups
}
