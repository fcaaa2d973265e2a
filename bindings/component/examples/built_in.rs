//! The component with the policies that the settings name.

lakepress_component::export!(lakepress_core::policy::BuiltIn);
