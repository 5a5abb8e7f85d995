//! The process in which tests reach a driver.

fn main() -> std::io::Result<()> {
    heaviside_replay::serve()
}
