//! Reading a file, past any damage.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, ToSql};

use super::error::Cause;
use super::record::{AttachmentRecord, PipelineRecord, decode};
use super::row::{Hash, Row, Table};
use super::{Attachment, Damage, Entry, Error, Result, database};

/// A batch is read in one transaction, and ends at this many pipelines or bytes.
const BATCH: (usize, usize) = (32, 1 << 20);

/// The most bytes of one pipeline's attachments, unpacked.
const ATTACHED_BYTES: usize = 64 << 20;

/// After this many rows in a row that cannot be reached, the search for the next goes in strides.
const SINGLE_STEPS: u32 = 1024;

/// A cache file that is open for reading. Other processes may read and write it meanwhile.
#[derive(Debug)]
pub struct Reader {
    connection: Connection,
    pipelines: u64,
    /// The id of the last row that has been dealt with; `None` at the end.
    position: Option<i64>,
    /// Stands in for the index of programs, of which one lost page could cost every pipeline.
    program_ids: OnceCell<HashMap<Hash, i64>>,
}

/// A pipeline whose code is still compressed, so that another thread can unpack it.
pub(crate) struct Packed {
    id: i64,
    record: PipelineRecord,
    programs: Vec<Row>,
    attachments: Vec<Attachment>,
}

type Batch = Vec<Result<Packed, Damage>>;

impl Packed {
    pub(crate) fn unpack(self) -> Result<Entry, Damage> {
        let code = self.programs.iter().map(|row| row.unpack(Table::Programs));
        let code = code.collect::<Result<_, _>>().map_err(Damage::at(self.id))?;
        Ok(Entry { capture: self.record.into_capture(code), attachments: self.attachments })
    }
}

impl Reader {
    /// Opens a file that exists. One of no bytes is an empty cache.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let connection = database::connect(path.as_ref(), OpenFlags::empty())?;
        // This is how SQLite is told to read a file that is shorter than its header says.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
        connection.pragma_update(None, "query_only", true)?;
        let transaction = connection.unchecked_transaction()?;
        let position = database::has_tables(&transaction)?.then_some(0);
        let last = transaction.query_row("SELECT max(id) FROM pipelines", (), |row| row.get(0));
        drop(transaction);
        let pipelines = last.map_or(0, |id: i64| id.max(0) as u64);
        Ok(Self { connection, pipelines, position, program_ids: OnceCell::new() })
    }

    /// How many pipelines the file had when it was opened, or 0 if damage hides that.
    pub fn pipelines(&self) -> u64 {
        self.pipelines
    }

    /// Checks the database's own structure, whose damage may hide records without a trace.
    pub fn check_structure(&self) -> Result<()> {
        let check = |row: &rusqlite::Row<'_>| row.get::<_, String>(0);
        let finding = self.connection.query_row("PRAGMA integrity_check(1)", (), check)?;
        if finding == "ok" { Ok(()) } else { Err(Error::Damaged(finding.replace('\n', " "))) }
    }

    /// Each pipeline, or the damage in its place, in the order of first use.
    pub fn entries(mut self) -> impl Iterator<Item = Result<Entry, Damage>> + Send {
        std::iter::from_fn(move || self.next_batch()).flatten().map(|packed| packed?.unpack())
    }

    pub(crate) fn next_batch(&mut self) -> Option<Batch> {
        let mut position = self.position.take()?;
        let damage = |position: i64, error| Damage::at(position.saturating_add(1))(Box::new(error));
        let transaction = match self.begin() {
            Ok(transaction) => transaction,
            Err(error) => return Some(vec![Err(damage(position, error))]),
        };
        let (mut batch, mut bytes, mut failures) = (Vec::new(), 0, 0_u32);
        while batch.len() < BATCH.0 && bytes < BATCH.1 || failures > 0 {
            let next = match self.row_after(position) {
                Ok(None) => None,
                Ok(Some((id, row))) if id > position => {
                    failures = 0;
                    let packed = self.pipeline(id, row, &mut bytes, &mut batch);
                    batch.push(packed.map_err(Damage::at(id)));
                    Some(id)
                }
                unreachable => {
                    if failures == 0 {
                        let disorder = Error::Damaged("its rows are out of order".into());
                        batch.push(Err(damage(position, unreachable.err().unwrap_or(disorder))));
                    }
                    failures += 1;
                    let stride = 2_i64.checked_pow(failures.saturating_sub(SINGLE_STEPS));
                    stride.and_then(|stride| position.checked_add(stride))
                }
            };
            let Some(next) = next else { return Some(batch) };
            position = next;
        }
        drop(transaction);
        self.position = Some(position);
        Some(batch)
    }

    /// Takes the lock at once, so that a wait for it is not mistaken for damage at each row.
    fn begin(&self) -> Result<rusqlite::Transaction<'_>> {
        let transaction = self.connection.unchecked_transaction()?;
        transaction.prepare_cached("PRAGMA schema_version")?.query_row((), |_| Ok(()))?;
        Ok(transaction)
    }

    fn row_after(&self, position: i64) -> Result<Option<(i64, rusqlite::Result<Row>)>> {
        let sql = "SELECT hash, data, id FROM pipelines WHERE id > ? ORDER BY id LIMIT 1";
        let read = |row: &rusqlite::Row<'_>| Ok((row.get(2)?, Row::read(row)));
        Ok(self.connection.prepare_cached(sql)?.query_row([position], read).optional()?)
    }

    /// Adds what it reads to `bytes`. Damaged attachments go to `batch`, and spare the pipeline.
    fn pipeline(
        &self,
        id: i64,
        row: rusqlite::Result<Row>,
        bytes: &mut usize,
        batch: &mut Batch,
    ) -> Result<Packed, Cause> {
        let row = row?;
        let encoded = row.unpack(Table::Pipelines)?;
        let record: PipelineRecord = decode(&encoded)?;
        let programs = record.programs.values().map(|program| self.program(program.hash));
        let programs = programs.collect::<Result<Vec<_>, _>>()?;
        *bytes += encoded.len() + programs.iter().map(|row| row.data.len()).sum::<usize>();

        let mut attachments = Vec::new();
        let outcome = self.attachments(row.hash, bytes, &mut attachments);
        batch.extend(outcome.map_err(Damage::at(id)).err().map(Err));
        attachments.sort_by_key(|&(id, _)| id);
        let attachments = attachments.into_iter().map(|(_, attachment)| attachment).collect();
        Ok(Packed { id, record, programs, attachments })
    }

    fn program(&self, hash: Hash) -> Result<Row, Cause> {
        let select = |sql, key: &dyn ToSql| {
            self.connection.prepare_cached(sql)?.query_row([key], |row| row.get(0))
        };
        let data = select("SELECT data FROM programs WHERE hash = ?", &hash).or_else(|_| {
            let id = self.program_ids.get_or_init(|| self.scan_programs()).get(&hash);
            select("SELECT data FROM programs WHERE id = ?", &id).map_err(|_| "a program is lost")
        });
        Ok(Row { hash, data: data? })
    }

    /// The rows of the programs, up to the first damage.
    fn scan_programs(&self) -> HashMap<Hash, i64> {
        let sql = "SELECT hash, id FROM programs NOT INDEXED";
        let Ok(mut select) = self.connection.prepare(sql) else { return HashMap::new() };
        let rows = select.query_map((), |row| row.try_into()).into_iter().flatten();
        // Pages that are linked twice could give rows without end.
        let mut last = 0;
        let is_in_order = |&(_, id): &(Hash, i64)| std::mem::replace(&mut last, id) < id;
        rows.map_while(Result::ok).take_while(is_in_order).collect()
    }

    /// Collects the sound attachments with their ids, and gives the fault of any other.
    fn attachments(
        &self,
        pipeline: Hash,
        bytes: &mut usize,
        found: &mut Vec<(i64, Attachment)>,
    ) -> Result<(), Cause> {
        let sql = "SELECT hash, data, id FROM attachments WHERE pipeline = ?";
        let mut select = self.connection.prepare_cached(sql)?;
        let mut rows = select.query([pipeline])?;
        let (most, mut outcome) = (*bytes + ATTACHED_BYTES, Ok(()));
        while let Some(row) = rows.next()? {
            let encoded = Row::read(row).map_err(Cause::from);
            let encoded = encoded.and_then(|row| row.unpack(Table::Attachments));
            let size = encoded.as_ref().map_or(Table::Attachments.limit(), Vec::len);
            *bytes += size_of::<Attachment>() + size;
            if *bytes > most {
                return Err("it has too many attachments".into());
            }
            match encoded.and_then(|encoded| decode(&encoded)) {
                Ok(AttachmentRecord { pipeline: owner, attachment }) if owner == pipeline => {
                    found.push((row.get(2)?, attachment));
                }
                Ok(_) => outcome = Err("an attachment belongs to another pipeline".into()),
                Err(cause) => outcome = Err(format!("an attachment is lost: {cause}").into()),
            }
        }
        outcome
    }
}
