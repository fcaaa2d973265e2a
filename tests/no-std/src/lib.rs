//! Proves that the core needs no `std`: `std` brings a panic handler, and two do not compile.

#![no_std]

pub use lakepress_core::decide;

#[cfg(all(feature = "check", not(test)))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
