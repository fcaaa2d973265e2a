//! An explanation's remedies as things that can be done to a run, so that advice can be tried.

use crate::Intervention;
use lakepress_core::settings::Value;
use lakepress_core::{Explanation, Remedy, SettingsData};

impl Intervention {
    /// What carries out one of this explanation's remedies, if a simulation can. Mending a failure
    /// ends every active fault.
    pub fn of_remedy(explanation: &Explanation, remedy: &Remedy) -> Option<Self> {
        Some(match (remedy.act.as_str(), remedy.value.clone()) {
            ("set", Some(value)) => {
                Self::Configure(SettingsData::default().with(remedy.setting.clone()?, value))
            }
            ("request", _) => Self::Manual { partition: explanation.partition },
            ("mend_failure" | "publish", _) => Self::Heal { node: None },
            ("repair_node", _) => Self::Heal { node: remedy.node.map(|node| node.0) },
            ("end_transaction", _) => Self::AbortLeftover { txn: remedy.txn },
            ("raise_priority", Some(Value::Integer(priority))) => {
                Self::Prioritize { table: remedy.table?, priority: priority.try_into().ok()? }
            }
            _ => return None,
        })
    }
}
