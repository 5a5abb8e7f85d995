//! The part of the page that shows one case. It stays compressed until the case is chosen.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::GzEncoder};
use maud::html;
use serde::Serialize;

use super::bindings::bindings;
use super::findings::{findings, profiles};
use super::listings::{Listing, listings};
use super::pictures::{Picture, pictures};
use super::{Comparison, Row};

/// The bytes of the page that pictures, bindings and code may take, for the cases that fail and for
/// those that pass. Later cases have only their findings, so that a browser can open any report.
const ROOM_FOR_FAILING: usize = 128 << 20;
const ROOM_FOR_PASSING: usize = 16 << 20;

/// Base64 of gzip of: a line of JSON, and then the blob of its pictures.
pub struct Section(pub(super) String);

#[derive(Default, Serialize)]
struct Content {
    /// HTML for above the pictures, and for below them.
    above: String,
    below: String,
    /// Whether the fields that follow were left empty for want of room.
    shortened: bool,
    reference: Option<usize>,
    pictures: Vec<Picture>,
    listings: Vec<Listing>,
}

/// Makes the sections of one page.
pub struct Sections {
    room_for_failing: AtomicUsize,
    room_for_passing: AtomicUsize,
}

impl Default for Sections {
    fn default() -> Self {
        Self {
            room_for_failing: ROOM_FOR_FAILING.into(),
            room_for_passing: ROOM_FOR_PASSING.into(),
        }
    }
}

impl Sections {
    /// The section of a case, on any thread. A case that could not be read has no comparison.
    pub fn make(&self, row: &Row, comparison: Option<&Comparison>) -> Result<Section> {
        if self.room(row).load(Relaxed) == 0 {
            return Content::short(row).pack(&[]);
        }
        let (mut content, mut blob) = (Content::of(row), Vec::new());
        if let Some(comparison) = comparison {
            content.below += &bindings(comparison).into_string();
            content.reference = comparison.reference;
            content.pictures = pictures(comparison, &mut blob);
            content.listings = listings(comparison);
        }
        content.pack(&blob)
    }

    /// Takes room for a section, or shortens it. It is called in the order of the cases, so that the
    /// page does not depend on which thread was first.
    pub fn keep(&self, row: &Row, section: Section) -> Result<Section> {
        let room = self.room(row);
        match room.load(Relaxed) {
            0 => Content::short(row).pack(&[]),
            left => {
                room.store(left.saturating_sub(section.0.len()), Relaxed);
                Ok(section)
            }
        }
    }

    fn room(&self, row: &Row) -> &AtomicUsize {
        if row.passes() { &self.room_for_passing } else { &self.room_for_failing }
    }
}

impl Content {
    fn of(row: &Row) -> Self {
        let above = html! { (findings(row)) (row.times_markup()) };
        Self { above: above.into(), below: profiles(row).into(), ..Self::default() }
    }

    fn short(row: &Row) -> Self {
        Self { shortened: true, ..Self::of(row) }
    }

    fn pack(&self, blob: &[u8]) -> Result<Section> {
        pack(self, blob).map(Section)
    }
}

/// What `unpack` in the page's script reads.
pub(super) fn pack(value: &impl Serialize, blob: &[u8]) -> Result<String> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    for part in [&serde_json::to_vec(value)?, &b"\n"[..], blob] {
        gzip.write_all(part)?;
    }
    Ok(BASE64_STANDARD.encode(gzip.finish()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Column;

    #[test]
    fn passing_cases_leave_the_room_of_failing_ones_alone() {
        let sections = Sections { room_for_failing: 1.into(), room_for_passing: 1.into() };
        let column = Column { name: "vulkan".into(), device: None, is_opengl: false };
        let error = anyhow::anyhow!("unreadable");
        let [passing, failing] =
            [&[][..], &[column]].map(|columns| Row::unreadable("a".into(), &error, columns));
        let is_whole = |row| sections.keep(row, Section("whole".into())).unwrap().0 == "whole";
        assert_eq!(
            [&passing, &passing, &failing, &failing].map(is_whole),
            [true, false, true, false]
        );
    }
}
