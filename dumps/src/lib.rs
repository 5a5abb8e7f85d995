//! Readers of the files that hold Maxwell shaders.
