//! The core's values as WIT values, and back.
//!
//! The Wasmtime host compiles this module too, against its own generated `wit` types, so that each
//! field is listed once for both sides of the border. Each side uses one direction of each pair.
#![allow(dead_code)]

mod documents;
mod events;
mod records;

pub use documents::*;
pub use events::*;

use crate::wit;
use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::vec::Vec;
use lakepress_core::{DbId, NodeId, PartitionId, Reason, TableId, TabletId, TxnId, Version};

/// A value with a twin among the WIT types. What the twin lacks comes back as its default.
pub trait Twin<Wit> {
    fn to_wit(&self) -> Wit;
    fn from_wit(twin: &Wit) -> Self;
}

macro_rules! same {
    ($($type:ty),*) => {$(
        impl Twin<$type> for $type {
            fn to_wit(&self) -> $type {
                self.clone()
            }
            fn from_wit(twin: &$type) -> Self {
                twin.clone()
            }
        }
    )*};
}

macro_rules! ids {
    ($($id:ident),*) => {$(
        impl Twin<u64> for $id {
            fn to_wit(&self) -> u64 {
                self.0
            }
            fn from_wit(twin: &u64) -> Self {
                Self(*twin)
            }
        }
    )*};
}

macro_rules! lists {
    ($($list:ident),*) => {$(
        impl<W, T: Twin<W>> Twin<Vec<W>> for $list<T> {
            fn to_wit(&self) -> Vec<W> {
                self.iter().map(T::to_wit).collect()
            }
            fn from_wit(twin: &Vec<W>) -> Self {
                twin.iter().map(T::from_wit).collect()
            }
        }
    )*};
}

same!(bool, u8, u16, u32, u64, f64, String);
ids!(DbId, TableId, PartitionId, TabletId, NodeId, TxnId, Version);
lists!(Vec, VecDeque);

impl<W, T: Twin<W>> Twin<Option<W>> for Option<T> {
    fn to_wit(&self) -> Option<W> {
        self.as_ref().map(T::to_wit)
    }
    fn from_wit(twin: &Option<W>) -> Self {
        twin.as_ref().map(T::from_wit)
    }
}

impl Twin<wit::Reason> for Reason {
    fn to_wit(&self) -> String {
        self.as_str().into()
    }
    fn from_wit(twin: &String) -> Self {
        twin.clone().into()
    }
}
