//! The database's schema, and opening one that may be hostile.

use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use super::row::Table;
use super::{Error, Result};

/// The version of the format that this release writes. It reads every earlier one.
pub const VERSION: u32 = 1;

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"HVSD");

/// How long to wait for another process's transaction.
const PATIENCE: Duration = Duration::from_secs(30);

/// A file must have these very statements, which leaves no room for triggers, views or defaults.
const SCHEMA: [&str; 3] = [
    "CREATE TABLE attachments (id INTEGER PRIMARY KEY, pipeline BLOB, hash BLOB, data BLOB, UNIQUE (pipeline, hash))",
    "CREATE TABLE pipelines (id INTEGER PRIMARY KEY, hash BLOB UNIQUE, data BLOB)",
    "CREATE TABLE programs (id INTEGER PRIMARY KEY, hash BLOB UNIQUE, data BLOB)",
];

/// Even a reader opens the file for writing where it may, to undo the transaction of a killed writer.
pub(super) fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    // SQLite would take some relative paths for a URI or for a database in memory.
    let path = std::path::absolute(path)?;
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, 2 * Table::Programs.limit() as i32)?;
    connection.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, 4096)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.pragma_update(None, "cell_size_check", true)?;
    Ok(connection)
}

/// Whether the file has its tables; it is blank if not. Anything else is refused.
pub(super) fn has_tables(connection: &Connection) -> Result<bool> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let (application, version) = (pragma("application_id")?, pragma("user_version")? as u32);
    if application == APPLICATION_ID && version > VERSION {
        return Err(Error::NewerVersion(version));
    }
    let mut objects = connection.prepare("SELECT sql FROM sqlite_schema LIMIT 16")?;
    let objects = objects.query_map((), |row| row.get::<_, Option<String>>(0))?;
    let mut statements: Vec<_> = objects.filter_map(Result::transpose).collect::<Result<_, _>>()?;
    statements.sort();
    match application {
        0 if statements.is_empty() && version == 0 => Ok(false),
        APPLICATION_ID if statements == SCHEMA => Ok(true),
        APPLICATION_ID => Err(Error::Damaged("its tables are not those of a cache".into())),
        _ => Err(Error::NotACache),
    }
}

pub(super) fn create_tables(connection: &Connection) -> Result<()> {
    SCHEMA.into_iter().try_for_each(|statement| connection.execute_batch(statement))?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    Ok(())
}
