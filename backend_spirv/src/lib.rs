//! Spells Heaviside's IR as SPIR-V.
