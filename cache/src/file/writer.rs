//! Adding to a file.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, TransactionBehavior::Immediate};

use super::record::{AttachmentRecord, PipelineRecord, encode};
use super::row::{Row, Table};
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
        Ok(Self { connection })
    }

    /// Adds what the file does not have yet, in one transaction, and waits for the disk.
    /// An entry that is too large is an error that does not keep the others out.
    pub fn add(&mut self, entries: &[Entry]) -> Result<()> {
        let packed: Vec<_> = entries.iter().map(Rows::pack).collect();
        if packed.iter().any(Result::is_ok) {
            let transaction = self.connection.transaction_with_behavior(Immediate)?;
            // A later release may have upgraded the file since it was opened.
            database::has_tables(&transaction)?;
            packed.iter().flatten().try_for_each(|rows| rows.insert(&transaction))?;
            transaction.commit()?;
        }
        packed.into_iter().try_for_each(|rows| rows.map(drop))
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
