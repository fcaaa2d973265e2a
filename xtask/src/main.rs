//! `cargo xtask`: each task first sets up what it needs.

mod component;
mod debugger;
mod js;
mod jvm;
mod module;
mod node;
mod python;
mod released;
mod rust;
mod tools;
mod wasm;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use std::path::{Path, PathBuf};
use xshell::Shell;

#[derive(Parser)]
#[command(name = "cargo xtask", about = "Builds, packs and tests lakepress")]
enum Task {
    /// Run every check and test, or only some parts
    Test {
        #[arg(value_enum)]
        parts: Vec<Part>,
    },
    /// Build everything that is released into dist/, or only some of it
    Dist {
        #[arg(value_enum)]
        products: Vec<Product>,
    },
    /// Build a policy of your own as a component, and print its path
    Component {
        /// The folder of a crate that calls `lakepress_component::export!`
        folder: PathBuf,
        /// Where to write the component
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Build a policy of your own as a plain module, and print its path
    Module {
        /// The folder of a crate that calls `lakepress_module::export!`
        folder: PathBuf,
        /// Also build a jar that decides with it
        #[arg(long, value_name = "FILE")]
        jar: Option<PathBuf>,
    },
    /// Build the visual debugger, and serve it on this machine
    Debugger {
        /// The port to try first
        #[arg(long, default_value_t = 4173)]
        port: u16,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Product {
    /// lakepress.component.wasm and its WIT
    Component,
    /// The visual debugger, a static page
    Debugger,
    /// The jar for the JVM
    Jar,
    /// lakepress.wasm, the plain module
    Module,
    /// The npm tarball
    Npm,
    /// The Python wheel
    Wheel,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    /// rustfmt, clippy and the no_std check
    Lint,
    /// The Rust tests, with the vectors, the properties and the examples in the docs
    Rust,
    /// The visual debugger, in Chromium
    Debugger,
    /// The npm package as installed, in Node and Chromium, and the component in jco
    Js,
    /// The jar: its lints, its tests, the example project and the vectors
    Jvm,
    /// The plain module, in Node
    Module,
    /// The Python wheel as installed, with the vectors, Lance and Dask
    Python,
    /// The commands, paths, examples and WIT of the released manual
    Released,
}

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize()?);
    match Task::parse() {
        Task::Test { parts } => {
            test(&shell, if parts.is_empty() { Part::value_variants() } else { &parts })
        }
        Task::Dist { products } => {
            dist(&shell, if products.is_empty() { Product::value_variants() } else { &products })
        }
        Task::Component { folder, output } => {
            println!("{}", component::policy(&shell, &folder, output.as_deref())?.display());
            Ok(())
        }
        Task::Module { folder, jar } => {
            let module = module::policy(&shell, &folder)?;
            jar.map(|jar| jvm::policy(&shell, &module, &jar)).transpose()?;
            println!("{}", module.display());
            Ok(())
        }
        Task::Debugger { port } => debugger::serve(&shell, port),
    }
}

fn dist(shell: &Shell, products: &[Product]) -> Result<()> {
    products.iter().try_for_each(|product| match product {
        Product::Component => component::dist(shell).map(drop),
        Product::Debugger => debugger::dist(shell),
        Product::Jar => jvm::dist(shell).map(drop),
        Product::Module => module::dist(shell).map(drop),
        Product::Npm => js::dist(shell),
        Product::Wheel => python::dist(shell),
    })
}

fn test(shell: &Shell, parts: &[Part]) -> Result<()> {
    parts.iter().try_for_each(|part| match part {
        Part::Lint => rust::lint(shell),
        Part::Debugger => debugger::test(shell),
        // The tests ask for the npm package and the jar, but Node and Java must be set up by then.
        Part::Rust => {
            js::build(shell)?;
            jvm::dist(shell)?;
            rust::test(shell)
        }
        Part::Js => js::test(shell),
        Part::Jvm => jvm::test(shell),
        Part::Module => module::test(shell),
        Part::Python => python::test(shell),
        Part::Released => released::test(shell),
    })
}
