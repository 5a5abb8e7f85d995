//! Writers in other processes, which are killed or run out of disk.
#![cfg(unix)]
#![allow(clippy::print_stdout, reason = "that is how a child reports")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::*;

const PATH_VARIABLE: &str = "HEAVISIDE_TEST_FILE";
const FIRST_VARIABLE: &str = "HEAVISIDE_TEST_FIRST";

/// Plays numbered programs and prints those that it has flushed, until a flush fails.
#[test]
#[ignore = "the other tests run it as a child process"]
fn writer() {
    let (Some(path), Ok(first)) = (std::env::var_os(PATH_VARIABLE), std::env::var(FIRST_VARIABLE))
    else {
        return;
    };
    let (cache, mut numbers) = (new_cache(), first.parse::<u32>().unwrap()..);
    println!("\nstarted");
    cache.record_to(path).unwrap();
    loop {
        let played = [(); 2].map(|()| numbers.next().unwrap());
        played.iter().for_each(|&number| play(&cache, number));
        if cache.flush().is_err() {
            let translations = cache.statistics().translations;
            draw(&cache, &numbered(played[0]));
            assert_eq!(cache.statistics().translations, translations);
            return assert_right(&draw(&cache, &numbered(9999)), &numbered(9999), cache.profile());
        }
        played.iter().for_each(|number| println!("flushed {number}."));
    }
}

/// Starts [`writer`] after some shell commands. Gives the numbers that it flushes.
fn start(prelude: &str, path: &Path, first: u32) -> (Child, impl Iterator<Item = u32> + use<>) {
    let script = format!("{prelude} exec \"$0\" --exact processes::writer --ignored --nocapture");
    let mut command = Command::new("sh");
    command.args(["-c", &script]).arg(std::env::current_exe().unwrap()).stdout(Stdio::piped());
    command.env(PATH_VARIABLE, path).env(FIRST_VARIABLE, first.to_string());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.find(|line| line == "started").unwrap();
    let number = |line: String| line.strip_prefix("flushed ")?.strip_suffix('.')?.parse().ok();
    (child, lines.filter_map(number))
}

#[test]
fn two_writers_killed_at_200_moments_lose_nothing_that_they_flushed() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let ((path, _folder), mut flushed) = (new_path(), Vec::new());
        for round in 0..10 {
            let writers = [0, 1].map(|writer| start("", &path, 1000 * (2 * round + writer)));
            for (mut child, mut numbers) in writers {
                // However slow the machine, some kills come after a flush.
                flushed.extend(numbers.by_ref().take(usize::from(round % 3 == 2)));
                std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
                assert_eq!(child.try_wait().unwrap(), None, "the writer failed by itself");
                child.kill().unwrap();
                child.wait().unwrap();
                flushed.extend(numbers);
            }
            let stored = if path.exists() { numbers_in(&path) } else { Vec::new() };
            assert!(flushed.iter().all(|number| stored.contains(number)));
        }
        let cache = new_cache();
        let (warmed, damage) = warm(&cache, Reader::open(&path).unwrap());
        assert_eq!(damage, []);
        for Warmed { variant, keys, .. } in warmed.iter().filter(|it| !it.keys.is_empty()) {
            assert_right(variant, &numbered(number_of(&keys[0])), cache.profile());
        }
    }
}

#[test]
fn a_full_disk_is_an_error_that_spares_the_file_and_the_cache() {
    let (path, _folder) = new_path();
    let (mut child, flushed) = start("trap '' XFSZ; ulimit -f 128;", &path, 0);
    let flushed: Vec<_> = flushed.collect();
    assert!(child.wait().unwrap().success());
    assert!(!flushed.is_empty() && numbers_in(&path).starts_with(&flushed));
    write_numbered(&path, 5000..5001);
    assert_eq!(numbers_in(&path).last(), Some(&5000));
}
