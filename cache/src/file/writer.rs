//! Adding to a file.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, TransactionBehavior::Immediate};

use super::mend::Misnamed;
use super::record::{AttachmentRecord, PipelineRecord, encode};
use super::row::{Hash, Row, Table};
use super::{Entry, Result, VERSION, database};

/// Ends each insertion. A row that is there already keeps its place, and is mended if it is damaged.
macro_rules! or_mend {
    ($insert:literal) => {
        concat!(
            $insert,
            " ON CONFLICT DO UPDATE SET data = excluded.data WHERE data IS NOT excluded.data"
        )
    };
}

/// A cache file that is open for adding to. Other processes may read and write it meanwhile.
#[derive(Debug)]
pub struct Writer {
    connection: Connection,
    /// Found at the first addition, so that opening a large file stays quick.
    misnamed: Option<Misnamed>,
}

/// The rows of one entry.
struct Rows {
    programs: Vec<Row>,
    pipeline: Row,
    attachments: Vec<Row>,
}

impl Writer {
    /// Opens a file, or makes it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut connection = database::connect(path.as_ref(), OpenFlags::SQLITE_OPEN_CREATE)?;
        // A commit is the removal of the journal, and only this level waits for that too.
        connection.pragma_update(None, "synchronous", "extra")?;
        let transaction = connection.transaction_with_behavior(Immediate)?;
        let is_blank = !database::has_tables(&transaction)?;
        // In a file that has its version this is undone, having shown that the file can be written.
        transaction.pragma_update(None, "user_version", VERSION)?;
        if is_blank {
            database::create_tables(&transaction)?;
            transaction.commit()?;
        } else {
            transaction.rollback()?;
        }
        Ok(Self { connection, misnamed: None })
    }

    /// Adds what the file does not have yet, in one transaction, and waits for the disk.
    /// An entry that is too large is an error that does not keep the others out.
    pub fn add(&mut self, entries: &[Entry]) -> Result<()> {
        let packed: Vec<_> = entries.iter().map(Rows::pack).collect();
        if packed.iter().any(Result::is_ok) {
            self.mend_hashes(packed.iter().flatten())?;
            let transaction = self.connection.transaction_with_behavior(Immediate)?;
            // A later release may have upgraded the file since it was opened.
            database::has_tables(&transaction)?;
            packed.iter().flatten().try_for_each(|rows| rows.insert(&transaction))?;
            transaction.commit()?;
        }
        packed.into_iter().try_for_each(|rows| rows.map(drop))
    }

    fn mend_hashes<'a>(&mut self, added: impl Iterator<Item = &'a Rows>) -> Result<()> {
        database::has_tables(&self.connection)?;
        let misnamed = self.misnamed.get_or_insert_with(|| Misnamed::find(&self.connection));
        for (table, hash) in added.flat_map(Rows::hashes) {
            // A row that cannot be mended must not keep new ones out.
            let _ = misnamed.mend(&mut self.connection, table, hash);
        }
        Ok(())
    }
}

impl Rows {
    fn pack(Entry { capture, attachments }: &Entry) -> Result<Self> {
        let programs = capture.snapshot.programs.values();
        let programs = programs.map(|program| Row::pack(Table::Programs, &program.code));
        let pipeline = Row::pack(Table::Pipelines, &encode(&PipelineRecord::new(capture))?)?;
        let attachments = attachments.iter().map(|attachment| {
            let record = AttachmentRecord { pipeline: pipeline.hash, attachment };
            Row::pack(Table::Attachments, &encode(&record)?)
        });
        Ok(Self {
            programs: programs.collect::<Result<_>>()?,
            attachments: attachments.collect::<Result<_>>()?,
            pipeline,
        })
    }

    fn hashes(&self) -> impl Iterator<Item = (Table, Hash)> {
        let rows = [&self.programs[..], std::slice::from_ref(&self.pipeline), &self.attachments];
        let tables = Table::ALL.into_iter().zip(rows);
        tables.flat_map(|(table, rows)| rows.iter().map(move |row| (table, row.hash)))
    }

    fn insert(&self, connection: &Connection) -> rusqlite::Result<()> {
        let Self { programs, pipeline, attachments } = self;
        let sql = or_mend!("INSERT INTO programs (hash, data) VALUES (?, ?)");
        for Row { hash, data } in programs {
            connection.prepare_cached(sql)?.execute((hash, data))?;
        }
        let sql = or_mend!("INSERT INTO pipelines (hash, data) VALUES (?, ?)");
        connection.prepare_cached(sql)?.execute((pipeline.hash, &pipeline.data))?;
        let sql = or_mend!("INSERT INTO attachments (pipeline, hash, data) VALUES (?, ?, ?)");
        for Row { hash, data } in attachments {
            connection.prepare_cached(sql)?.execute((pipeline.hash, hash, data))?;
        }
        Ok(())
    }
}
