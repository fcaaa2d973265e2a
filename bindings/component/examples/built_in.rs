//! The component with the policies that the settings name.

#![cfg_attr(target_family = "wasm", no_std)]

lakepress_component::export!(lakepress_core::policy::BuiltIn);
lakepress_documents::bare_runtime!();
