//! Files that are damaged, foreign or hostile.

use std::fs;

use heaviside_cache::Capture;
use heaviside_cache::file::{Attachment, Entry, Error, Writer};

use crate::*;

fn run_sql(path: &Path, sql: &str) {
    rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap();
}

/// Reads what it can of a file, which must all be among `sound`. Gives how many pipelines that is.
fn salvage(path: &Path, sound: &[Entry]) -> usize {
    let Ok(file) = Reader::open(path) else { return 0 };
    let is_broken = file.check_structure().is_err();
    let (found, damage): (Vec<_>, Vec<_>) = file.entries().partition(Result::is_ok);
    for entry in found.iter().flatten() {
        let original = sound.iter().find(|it| it.capture == entry.capture).unwrap();
        assert!(entry.attachments.is_empty() || entry.attachments == original.attachments);
    }
    let is_whole = found.iter().flatten().eq(sound);
    assert!(is_whole || is_broken || !damage.is_empty() || path.metadata().unwrap().len() < 2);
    found.len()
}

fn sound_file(path: &Path, count: u32) -> (Vec<u8>, Vec<Entry>) {
    write_numbered(path, 0..count);
    (fs::read(path).unwrap(), Reader::open(path).unwrap().entries().flatten().collect())
}

#[test]
fn a_damaged_record_is_skipped_reported_and_mended() {
    let (path, _folder) = new_path();
    write_numbered(&path, 0..8);
    run_sql(
        &path,
        "UPDATE pipelines SET data = substr(data, 1, 40) WHERE id = 2;
        UPDATE programs SET data = (SELECT data FROM programs WHERE id = 1) WHERE id = 3;
        UPDATE programs SET data = x'ffffffff00' WHERE id = 4;
        DELETE FROM programs WHERE id = 5;
        UPDATE attachments SET data = NULL WHERE id = 6;
        UPDATE pipelines SET data = 'text' WHERE id = 7;",
    );
    let cache = new_cache();
    let (warmed, damage) = warm(&cache, Reader::open(&path).unwrap());
    assert_eq!(Vec::from_iter(damage.iter().map(|it| it.pipeline)), [2, 3, 4, 5, 6, 7]);
    assert!(damage[2].cause.contains("past the limit"), "{}", damage[2]);
    assert_eq!(Vec::from_iter(warmed.iter().map(|it| it.keys.len())), [1, 0, 1]);

    cache.record_to(&path).unwrap();
    for number in 0..8 {
        assert_right(&draw(&cache, &numbered(number)), &numbered(number), cache.profile());
        play(&cache, number);
    }
    cache.flush().unwrap();
    assert_eq!(numbers_in(&path), Vec::from_iter(0..8));
}

#[test]
fn a_row_with_a_damaged_hash_is_mended_in_its_place() {
    for table in ["programs", "pipelines", "attachments"] {
        // A hash is stored twice, in its row and in the index.
        for in_index_too in [false, true] {
            let (path, _folder) = new_path();
            let (mut bytes, _) = sound_file(&path, 4);
            let sql = format!("SELECT hash, data FROM {table} WHERE id = 2");
            let read = |row: &rusqlite::Row<'_>| <(Vec<u8>, Vec<u8>)>::try_from(row);
            let (hash, data) =
                rusqlite::Connection::open(&path).unwrap().query_row(&sql, (), read).unwrap();
            if in_index_too {
                run_sql(&path, &format!("UPDATE {table} SET hash = zeroblob(16) WHERE id = 2"));
            } else {
                let row = [hash, data].concat();
                let at = bytes.windows(row.len()).position(|it| it == row).unwrap();
                bytes[at] ^= 1;
                fs::write(&path, bytes).unwrap();
            }
            write_numbered(&path, 0..4);
            assert_eq!(numbers_in(&path), [0, 1, 2, 3], "{table}");
        }
    }
}

#[test]
fn random_damage_gives_nothing_wrong_and_never_passes_unnoticed() {
    let (path, _folder) = new_path();
    let (bytes, sound) = sound_file(&path, 20);
    let (mut random, mut salvaged) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..150 {
        let mut damaged = bytes.clone();
        for _ in 0..4 {
            // A page's structure is at its start, and its rows are at its end.
            let page = 4096 * random.usize(..bytes.len() / 4096);
            let within = if random.bool() { random.usize(..48) } else { random.usize(3000..4096) };
            damaged[page + within] ^= 1 << random.u8(..8);
        }
        fs::write(&path, damaged).unwrap();
        salvaged += salvage(&path, &sound);
        if let Ok(mut writer) = Writer::open(&path) {
            let _ = writer.add(&sound[..1]);
        }
    }
    assert!(salvaged > 150 * 20 / 3, "{salvaged}");
}

#[test]
fn the_records_after_a_lost_page_are_still_read() {
    let (path, _folder) = new_path();
    let (mut bytes, sound) = sound_file(&path, 60);
    let database = rusqlite::Connection::open(&path).unwrap();
    let sql = "SELECT pageno, ncell FROM dbstat WHERE name = 'pipelines' AND path = '/002/'";
    let (page, rows): (u32, u32) = database.query_row(sql, (), |row| row.try_into()).unwrap();
    bytes[4096 * (page as usize - 1)..][..4096].fill(0);
    fs::write(&path, bytes).unwrap();
    assert!(salvage(&path, &sound) >= 60 - rows as usize - 1);
}

#[test]
fn a_truncated_file_keeps_what_is_left() {
    let (path, _folder) = new_path();
    let (bytes, sound) = sound_file(&path, 200);
    let salvage_at = |length| {
        fs::write(&path, &bytes[..length]).unwrap();
        salvage(&path, &sound)
    };
    let counts: Vec<_> = (0..bytes.len()).step_by(7777).map(salvage_at).collect();
    assert!(counts.is_sorted(), "{counts:?}");
    assert!(salvage_at(bytes.len() * 3 / 4) >= 50);
    assert!(matches!(Writer::open(&path), Err(Error::Damaged(_))));
}

#[test]
fn other_files_are_refused_and_left_untouched() {
    let changed = |path: &Path, sql| {
        write_numbered(path, 0..1);
        run_sql(path, sql);
    };
    let trigger = "CREATE TRIGGER t AFTER INSERT ON programs BEGIN DELETE FROM pipelines; END";
    let foreign = Error::Damaged("its tables are not those of a cache".into());
    type Maker<'a> = &'a dyn Fn(&Path);
    let files: [(Maker<'_>, _); 4] = [
        (&|path| fs::write(path, "some text ".repeat(50)).unwrap(), Error::NotACache),
        (&|path| run_sql(path, "CREATE TABLE saves (slot)"), Error::NotACache),
        (
            &|path| changed(path, "PRAGMA user_version = 2; DROP TABLE programs"),
            Error::NewerVersion(2),
        ),
        (&|path| changed(path, trigger), foreign),
    ];
    for (make, error) in files {
        let (path, _folder) = new_path();
        make(&path);
        let (before, cache) = (fs::read(&path).unwrap(), new_cache());
        assert_eq!(Reader::open(&path).unwrap_err(), error);
        assert_eq!(cache.record_to(&path), Err(error));
        play(&cache, 1);
        drop(cache);
        assert!(fs::read(&path).unwrap() == before);
    }
}

#[test]
fn a_read_only_file_warms_up_and_the_cache_goes_on_in_memory() {
    let (path, _folder) = new_path();
    let (mut bytes, _) = sound_file(&path, 3);
    // Permissions do not bind root, but this byte of SQLite's header binds everyone.
    bytes[18] = 3;
    fs::write(&path, bytes).unwrap();
    let cache = new_cache();
    assert_eq!(cache.record_to(&path), Err(Error::ReadOnly));
    assert_eq!(warm(&cache, Reader::open(&path).unwrap()).0.len(), 3);
    play(&cache, 3);
    assert_eq!((cache.statistics().variants, cache.flush()), (4, Ok(())));
}

#[test]
fn a_record_past_the_limit_is_refused_alone() {
    let (path, _folder) = new_path();
    let entry = |number, key| Entry {
        capture: Capture::of_snapshot(numbered(number), Request::default()),
        attachments: vec![Attachment::Key(key)],
    };
    let huge = PipelineKey { api: None, bytes: vec![0; 1 << 20] };
    let outcome = Writer::open(&path).unwrap().add(&[entry(1, huge), entry(2, key(2))]);
    assert!(matches!(outcome, Err(Error::TooLarge { limit: 0x10_0000, .. })));
    assert_eq!(numbers_in(&path), [2]);
}
