//! The structured SSA form, host profiles and resource tables of Heaviside.
