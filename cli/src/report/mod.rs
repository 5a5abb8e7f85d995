//! What `heaviside compare` finds, and the forms in which it says so.

mod comparison;
mod details;
mod listings;
mod matrix;
mod page;

pub use comparison::Comparison;
pub use details::details;
pub use matrix::{Column, Matrix, Row};
pub use page::page;
