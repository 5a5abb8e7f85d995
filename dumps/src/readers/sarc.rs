//! SARC, Nintendo's archive of named files.

use crate::bytes::Fields;
use crate::limits::LONGEST_NAME;
use crate::{Error, Result};

pub(crate) const MAGIC: &[u8] = b"SARC\x14\0\xff\xfe";

const NODE_BYTES: u64 = 16;

/// The name and the contents of each file. One that has no name goes by the hash of it.
pub(crate) fn members(file: &[u8]) -> Result<impl Iterator<Item = (String, Result<&[u8]>)>> {
    let table = file.after(0x14_u32)?;
    if !table.starts_with(b"SFAT") {
        return Err(Error::malformed("the SARC has no table of files"));
    }
    let nodes = table.range(0x0c_u32, u64::from(table.u16(6)?) * NODE_BYTES)?;
    let names = table.after(0x0c + nodes.len() as u64 + 8)?;
    let data = file.after(file.u32(0x0c)?)?;
    Ok(nodes.as_chunks::<{ NODE_BYTES as usize }>().0.iter().map(move |node| {
        let [hash, naming, start, end] =
            std::array::from_fn(|at| u32::from_le_bytes(node.as_chunks().0[at]));
        let name = names.after(4 * (naming & 0xff_ffff)).ok().filter(|_| naming >> 24 != 0);
        let name = name.map_or(format!("{hash:08x}"), |rest| {
            let letters = rest.iter().take(LONGEST_NAME.into()).take_while(|&&byte| byte != 0);
            String::from_utf8_lossy(&rest[..letters.count()]).into()
        });
        (name, data.get(start as usize..end as usize).ok_or(Error::Truncated))
    }))
}
