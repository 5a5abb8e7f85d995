//! What `heaviside compare` finds, and the forms in which it says so.

mod bindings;
mod comparison;
mod findings;
mod listings;
mod matrix;
mod page;
mod pictures;
mod section;
mod times;

pub use comparison::Comparison;
pub use matrix::{Column, Matrix, Row};
pub use page::page;
pub use section::{Section, Sections};
