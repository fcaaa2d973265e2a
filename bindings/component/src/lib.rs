//! lakepress as a WebAssembly component with no imports. `wit/lakepress.wit` is its contract.
//!
//! To build a component around a [`Policy`](lakepress_core::Policy) of your own, call [`export!`]
//! in a `cdylib`.

#![warn(missing_docs)]

mod from_wit;
mod guest;
mod to_wit;

#[doc(hidden)]
#[allow(unsafe_code, missing_docs, clippy::all)]
pub mod generated {
    wit_bindgen::generate!({
        pub_export_macro: true,
        default_bindings_module: "lakepress_component::generated",
        export_macro_name: "export_world",
    });
}

use generated::exports::lakepress::core::compaction as wit;

#[doc(hidden)]
pub use guest::Exports;

/// Makes this crate a lakepress component that decides with the given policy, a type that
/// implements `Policy` and `Default`. On other targets than WebAssembly it only checks that type,
/// so the crate's tests run as usual.
#[macro_export]
macro_rules! export {
    ($policy:ty) => {
        #[allow(unsafe_code)]
        const _: () = {
            type Exports = $crate::Exports<$policy>;
            let _ = core::mem::size_of::<Exports>();
            #[cfg(target_family = "wasm")]
    $crate::generated::export_world!(Exports with_types_in $crate::generated);
        };
    };
}
