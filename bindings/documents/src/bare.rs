//! What a WebAssembly module needs in place of `std`.

/// Defines the allocator and the panic handler. A module with no imports has nowhere to print a
/// panic, and a handler that only traps lets the compiler drop every such message.
#[macro_export]
macro_rules! bare_runtime {
    () => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            use $crate::talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};

            #[global_allocator]
            static ALLOCATOR: WasmDynamicTalc = new_wasm_dynamic_allocator();

            #[panic_handler]
            fn trap(_: &core::panic::PanicInfo) -> ! {
                core::arch::wasm32::unreachable()
            }
        };
    };
}
