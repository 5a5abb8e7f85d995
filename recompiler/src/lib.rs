//! Recompiles NVIDIA Maxwell shader machine code to SPIR-V and GLSL.
