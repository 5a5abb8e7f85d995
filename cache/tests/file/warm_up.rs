//! Recording and warming up.

use std::sync::{OnceLock, mpsc};

use heaviside::{Format, Preset, Profile};
use heaviside_cache::file::{Attachment, Writer};
use heaviside_cache::{Capture, Options, Priority};

use crate::*;

#[test]
fn a_second_boot_translates_nothing_at_a_draw_on_any_profile() {
    let (path, _folder) = new_path();
    write_numbered(&path, 0..70);
    for preset in &Preset::ALL[..4] {
        let cache = Cache::new(Options::new((preset.profile)()));
        let (warmed, damage) = warm(&cache, Reader::open(&path).unwrap());
        assert_eq!((warmed.len(), damage), (70, vec![]));
        for (warmed, number) in warmed.iter().zip(0..) {
            assert_eq!(warmed.keys, [key(number)]);
            assert!(std::sync::Arc::ptr_eq(&draw(&cache, &numbered(number)), &warmed.variant));
            assert_right(&warmed.variant, &numbered(number), cache.profile());
        }
        assert_eq!(cache.statistics().translations, 70);
    }
}

#[test]
fn equal_programs_pipelines_and_keys_are_stored_once() {
    let (path, _folder) = new_path();
    for address in [0x100, 0x8000] {
        let (cache, mut guest) = (new_cache(), compute(address, ""));
        cache.record_to(&path).unwrap();
        let pipeline = cache.identify(&guest, Request::default());
        [5, 3, 4, 3].into_iter().for_each(|it| cache.record_key(&pipeline, &guest, key(it)));
        guest.state.workgroup_size = [8, 8, 1];
        cache.get_or_queue(&pipeline, &guest, Priority::Background);
        cache.wait_until_idle();
    }
    assert_eq!(numbers_in(&path), [5, 3, 4]);
    let database = rusqlite::Connection::open(&path).unwrap();
    let sql = "SELECT (SELECT count(*) FROM programs), count(*) FROM pipelines";
    assert_eq!(database.query_row(sql, (), |row| row.try_into()), Ok((1, 2)));
}

#[test]
fn a_snapshot_that_lacks_an_answer_is_passed_over_and_kept() {
    let (path, _folder) = new_path();
    let mut guest = textured(Format::R32Uint);
    guest.stages.clear();
    let imported = Capture::of_snapshot(guest.clone(), Request::default());
    Writer::open(&path).unwrap().add(&[imported.into()]).unwrap();
    let counts = |cache: &Cache| {
        let progress = cache.warm_up(Reader::open(&path).unwrap(), drop).run();
        (progress.total, progress.warmed, progress.passed_over, cache.statistics().variants)
    };
    let cache = new_cache();
    assert_eq!(counts(&cache), (1, 0, 1, 0));

    // A guest that has no texture there is another matter.
    cache.record_to(&path).unwrap();
    draw(&cache, &guest);
    cache.flush().unwrap();
    assert_eq!(counts(&new_cache()).0, 2);
    assert_eq!(counts(&new_cache()).3, 1);
}

#[test]
fn the_callers_threads_keep_the_order_and_can_be_cancelled() {
    let (path, _folder) = new_path();
    write_numbered(&path, 0..300);
    let (cache, mut seen) = (new_cache(), Vec::new());
    let (reached, is_reached) = mpsc::channel();
    let cancelled = OnceLock::new();
    let warm_up = cache.warm_up(Reader::open(&path).unwrap(), |item| {
        seen.push(number_of(&item.unwrap().keys[0]));
        if seen.len() == 100 {
            reached.send(()).unwrap();
            cancelled.wait();
        }
    });
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| warm_up.work())));
        is_reached.recv().unwrap();
        // With the warm-up stuck in its callback, draws go on.
        let guest = numbered(1000);
        let pipeline = cache.identify(&guest, Request::default());
        cache.get_or_queue(&pipeline, &guest, Priority::Urgent);
        cache.wait_until_idle();
        let is_served = cache.get(&pipeline, &guest).is_some();
        warm_up.cancel();
        cancelled.set(()).unwrap();
        assert!(is_served);
    });
    assert_eq!((warm_up.progress().warmed, warm_up.progress().total), (100, 300));
    drop(warm_up);
    assert_eq!(seen, Vec::from_iter(0..100));
}

#[test]
fn draws_go_on_while_another_process_holds_the_file() {
    let (path, _folder) = new_path();
    let cache = new_cache();
    cache.record_to(&path).unwrap();
    let other = rusqlite::Connection::open(&path).unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    (0..10).for_each(|number| play(&cache, number));
    drop(other);
    cache.flush().unwrap();
    assert_eq!(numbers_in(&path), Vec::from_iter(0..10));
}

#[test]
fn sixteen_threads_record_at_once() {
    let (path, _folder) = new_path();
    let cache = new_cache();
    cache.record_to(&path).unwrap();
    let run = |thread: u32| {
        (0..8).for_each(|step| play(&cache, 4 * thread + step));
        cache.flush().unwrap();
        let stored = numbers_in(&path);
        assert!((0..8).all(|step| stored.contains(&(4 * thread + step))));
    };
    std::thread::scope(|scope| (0..16).for_each(|it| drop(scope.spawn(move || run(it)))));
    assert_eq!(numbers_in(&path).len(), 68);
}

#[test]
fn a_report_reproduces_the_failure() {
    let (path, _folder) = new_path();
    let (cache, mut guest) = (Cache::<()>::new(Options::new(Profile::opengl())), numbered(1));
    guest.programs.values_mut().for_each(|program| program.code[16..24].fill(0xff));
    let pipeline = cache.identify(&guest, Request::default());
    let variant = cache.get_or_translate(&pipeline, &guest);
    assert!(variant.shaders().is_err());
    cache.save_report(&pipeline, &guest, &path).unwrap();

    assert!(path.metadata().unwrap().len() <= 32 << 10);
    let entry = Reader::open(&path).unwrap().entries().next().unwrap().unwrap();
    assert_eq!(entry.attachments, [Attachment::Report(Profile::opengl())]);
    assert_right(&variant, &entry.capture.snapshot, &Profile::opengl());
}
