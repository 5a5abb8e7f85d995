//! Cheap facts about values, which make guards needless. Each question looks only a few definitions deep.

mod denormals;
mod floats;
mod words;

pub use self::floats::FloatRange;
