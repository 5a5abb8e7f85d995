//! The C interface of Heaviside.
