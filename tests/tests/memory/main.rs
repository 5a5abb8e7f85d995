//! Constant, global, shared and local memory, in assembly that runs on the drivers.

mod accesses;
mod addresses;
mod profiles;
