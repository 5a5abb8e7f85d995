//! Constant, global, shared and local memory, in assembly that runs on the drivers.

#[macro_use(test)]
extern crate heaviside_tests;

mod accesses;
mod addresses;
mod profiles;

use heaviside_tests::main;
