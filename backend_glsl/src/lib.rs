//! Spells Heaviside's IR as GLSL.
