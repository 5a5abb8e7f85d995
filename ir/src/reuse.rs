//! Side tables that are kept from one translation to the next.

/// Makes a table hold `length` copies of a value, keeping its allocation.
#[inline]
pub fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}
