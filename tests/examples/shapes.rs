//! Writes every generated shape as two cases, `NAME_10k` and `NAME_100k`, into the given folder.

use std::path::PathBuf;

use heaviside_tests::Shape;

fn main() {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("usage: shapes FOLDER"));
    for shape in Shape::ALL {
        for thousands in [10, 100] {
            shape.write(1000 * thousands, &folder.join(format!("{}_{thousands}k", shape.name)));
        }
    }
}
