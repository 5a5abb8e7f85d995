//! Mending rows whose hash is damaged.

use std::collections::HashMap;

use rusqlite::{Connection, TransactionBehavior::Immediate};

use super::row::{self, Hash, Table};

/// The rows whose data does not have their hash, by the hash that it does have.
///
/// Either of the two may be the damaged one. Once the game draws a record with that very data, it
/// is known to be the hash.
#[derive(Debug, Default)]
pub(super) struct Misnamed(HashMap<(Table, Hash), i64>);

impl Misnamed {
    /// Reads each table, as far as its structure is sound.
    pub(super) fn find(connection: &Connection) -> Self {
        let mut found = Self::default();
        for table in Table::ALL {
            let _ = found.search(connection, table);
        }
        found
    }

    fn search(&mut self, connection: &Connection, table: Table) -> rusqlite::Result<()> {
        let sql = format!("SELECT hash, data, id FROM {} NOT INDEXED", table.name());
        let mut select = connection.prepare(&sql)?;
        let (mut rows, mut last) = (select.query(())?, 0);
        // Pages that are linked twice could give rows without end.
        while let Some(row) = rows.next()?
            && let id = row.get(2)?
            && std::mem::replace(&mut last, id) < id
        {
            let [stored, data] = [row.get_ref(0)?, row.get_ref(1)?].map(|it| it.as_blob().ok());
            if let Some(Ok(bytes)) = data.map(|data| row::decompress(table, data))
                && let hash = row::hash(&bytes)
                && stored != Some(&hash)
            {
                self.0.insert((table, hash), id);
            }
        }
        Ok(())
    }

    /// Gives the row with this record its hash back, if it has lost it. The row keeps its place.
    pub(super) fn mend(
        &mut self,
        connection: &mut Connection,
        table: Table,
        hash: Hash,
    ) -> rusqlite::Result<()> {
        let Some(id) = self.0.remove(&(table, hash)) else { return Ok(()) };
        let transaction = connection.transaction_with_behavior(Immediate)?;
        // The index may still have the right hash, and SQLite changes no row that disagrees with it.
        transaction.execute_batch(&format!("REINDEX {}", table.name()))?;
        let sql = format!("UPDATE OR REPLACE {} SET hash = ? WHERE id = ?", table.name());
        transaction.execute(&sql, (hash, id))?;
        transaction.commit()
    }
}
