//! Which partition each job is of. Later releases give its id, and earlier ones only names.

use super::{FIRST_MADE_UP_ID, full_name};
use crate::exports::base_name;
use crate::exports::facts::{JobRow, TableRow};
use crate::release::IDS_IN_JOBS;
use crate::{Error, Exports, Release};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub struct Links<'a> {
    pub tables: Vec<TableRow>,
    pub jobs: BTreeMap<u64, Vec<&'a JobRow>>,
    pub tables_guessed: bool,
}

pub fn link(exports: &Exports, release: Release) -> Result<Links<'_>, Error> {
    let mut links =
        Links { tables: exports.tables.clone(), jobs: BTreeMap::new(), tables_guessed: false };
    let mut by_name = Vec::new();
    for job in exports.jobs.values() {
        let (table, last) = split(&job.label);
        let id = last
            .parse()
            .ok()
            .filter(|id| release.has(IDS_IN_JOBS) || exports.partition_index.contains_key(id));
        let Some(id) = id else {
            by_name.push(job);
            continue;
        };
        if let Some(index) = exports.partition_index.get(&id) {
            let known = &mut links.tables[exports.main_table(exports.partitions[*index].table)];
            if known.db.is_none() {
                rename(known, table);
            }
        }
        links.jobs.entry(id).or_default().push(job);
    }
    if !by_name.is_empty() {
        links.tables_guessed = name_tables(exports, &by_name, &mut links.tables)?;
        let ids = ids_by_name(exports, &by_name, &links.tables)?;
        for job in by_name {
            links.jobs.entry(ids[job.label.as_str()]).or_default().push(job);
        }
    }
    for jobs in links.jobs.values_mut() {
        jobs.sort_by_key(|job| (job.finished_ms.unwrap_or(u64::MAX), job.started_ms, job.txn));
        if let [.., one, other] = jobs[..]
            && one.finished_ms.is_none()
        {
            let cause = format!(
                "transactions {} and {} both run on this partition: give the exports of one moment",
                one.txn, other.txn
            );
            return Err(exports.fault(other.place, cause));
        }
    }
    Ok(links)
}

/// `db.table` and what follows.
fn split(label: &str) -> (&str, &str) {
    label.rsplit_once('.').unwrap_or(("", label))
}

fn rename(table: &mut TableRow, db_and_name: &str) {
    if let Some((db, name)) = db_and_name.split_once('.') {
        (table.db, table.name) = (Some(db.into()), Some(name.into()));
    }
}

/// Names each list of partitions that only one of the jobs' tables can be. Gives whether any was
/// named on the strength of its partitions' names alone.
fn name_tables<'a>(
    exports: &Exports,
    jobs: &[&'a JobRow],
    tables: &mut [TableRow],
) -> Result<bool, Error> {
    let named =
        tables.iter().filter_map(|it| Some(format!("{}.{}", it.db.as_ref()?, it.name.as_ref()?)));
    let named: BTreeSet<_> = named.map(|name| name.to_lowercase()).collect();
    let mut owners = HashMap::<&str, BTreeSet<&str>>::new();
    let mut wanted = HashMap::<&str, usize>::new();
    for (table, partition) in jobs.iter().map(|job| split(&job.label)) {
        if !named.contains(&table.to_lowercase())
            && owners.entry(partition).or_default().insert(table)
        {
            *wanted.entry(table).or_default() += 1;
        }
    }
    let mut shared = BTreeMap::<_, usize>::new();
    for row in &exports.partitions {
        let list = exports.main_table(row.table);
        for owner in
            owners.get(&*row.name).into_iter().flatten().filter(|_| tables[list].db.is_none())
        {
            *shared.entry((list, *owner)).or_default() += 1;
        }
    }
    // A list agrees with a table by its own name first, and then by holding all of its jobs' partitions.
    let agreeing = |((list, owner), count): ((usize, &'a str), usize)| {
        let own = owner.split_once('.').map_or(owner, |(_, table)| table);
        let file = base_name(&exports.files[tables[list].place.file]);
        let by_name = match &tables[list].name {
            Some(name) => name.eq_ignore_ascii_case(own).then_some(own.len())?,
            None => mention(file, owner).max(mention(file, own)),
        };
        Some(((by_name, count == wanted[owner]), list, owner))
    };
    let mut pairs: Vec<_> = shared.into_iter().filter_map(agreeing).collect();
    pairs.sort_unstable_by(|a, b| b.cmp(a));
    let (mut lists_done, mut owners_done) = (BTreeMap::new(), BTreeMap::new());
    let mut guessed = false;
    for (agreement, list, owner) in pairs {
        let rivals = [lists_done.get(&list), owners_done.get(owner)];
        if rivals.contains(&Some(&agreement)) && rivals.iter().flatten().all(|it| **it == agreement)
        {
            let cause = format!(
                "jobs of {owner} may or may not be of these partitions, as nothing names their table: \
                 keep the statement above the result, or call the file show_partitions.DB.TABLE.txt"
            );
            return Err(exports.fault(tables[list].place, cause));
        } else if rivals == [None, None] {
            lists_done.insert(list, agreement);
            owners_done.insert(owner, agreement);
            rename(&mut tables[list], owner);
            guessed |= agreement.0 == 0;
        }
    }
    Ok(guessed)
}

/// The length of `name` if the file's name has it as whole words, or else 0.
fn mention(file: &str, name: &str) -> usize {
    let words = |text: &str| {
        format!(" {} ", text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), " "))
    };
    if words(file).contains(&words(name)) { name.len() } else { 0 }
}

/// The partition of each job's label, with an id made up for one that no export lists.
fn ids_by_name<'a>(
    exports: &Exports,
    jobs: &[&'a JobRow],
    tables: &[TableRow],
) -> Result<HashMap<&'a str, u64>, Error> {
    let mut matches: HashMap<_, _> =
        jobs.iter().map(|job| (job.label.to_lowercase(), Vec::new())).collect();
    for row in &exports.partitions {
        let name = full_name(&tables[exports.main_table(row.table)], row);
        if let Some(found) = matches.get_mut(&name.to_lowercase()) {
            found.push((name, row.id));
        }
    }
    let mut ids = HashMap::new();
    for job in jobs {
        let mut found: Vec<_> = matches[&job.label.to_lowercase()].iter().collect();
        if found.iter().any(|(name, _)| *name == job.label) {
            found.retain(|(name, _)| *name == job.label);
        }
        let id = match found[..] {
            [] => FIRST_MADE_UP_ID + ids.len() as u64,
            [(_, id)] => *id,
            [(_, one), (_, other), ..] => {
                let cause = format!("partitions {one} and {other} both have this job's name");
                return Err(exports.fault(job.place, cause));
            }
        };
        ids.entry(job.label.as_str()).or_insert(id);
    }
    Ok(ids)
}
