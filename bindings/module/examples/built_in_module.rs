//! The module with the policies that the settings name.

lakepress_module::export!(lakepress_core::policy::BuiltIn);
