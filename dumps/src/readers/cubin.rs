//! CUDA cubins: ELF files with a set of sections for each kernel.

use std::collections::{BTreeMap, HashMap};

use heaviside::ProgramKind;
use object::{Object, ObjectSection, ObjectSymbol, Section, SymbolIndex};

use crate::bytes::Fields;
use crate::draft::{Draft, Program, Sink};
use crate::{Driver, Error, Result};

const MACHINE_CUDA: u16 = 190;

// Attributes of the `.nv.info` records.
const MAX_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const MIN_STACK_SIZE: u8 = 0x12;
const PARAMETER_BYTES: u8 = 0x19;

/// One kernel, with its subroutines.
pub(crate) struct Kernel<'a> {
    pub(crate) name: &'a str,
    pub(crate) code: &'a [u8],
    /// Constant buffer 2.
    literals: &'a [u8],
    pub(crate) parameter_bytes: u16,
    static_shared_bytes: u32,
    /// `None` for a recursive kernel.
    stack_bytes: Option<u32>,
    /// `None` unless the source declares it.
    workgroup_size: Option<[u32; 3]>,
    /// Whether a loader must still write addresses into its code.
    has_relocations: bool,
}

pub(crate) fn matches(file: &[u8]) -> bool {
    file.starts_with(b"\x7fELF") && file.u16(18).is_ok_and(|machine| machine == MACHINE_CUDA)
}

/// Every kernel, in the order of their names.
pub(crate) fn kernels(file: &[u8]) -> Result<Vec<Kernel<'_>>> {
    let elf = object::File::parse(file).map_err(bad_elf)?;
    let flags = if elf.is_64() { 0x30 } else { 0x24 };
    // CUDA 13 moved the number of the architecture up by a byte, with ABI version 8.
    let architecture = file.u8(flags + u64::from(file.u8(8)? >= 8))?;
    if !(50..=53).contains(&architecture) {
        return Err(Error::Unsupported(format!("a cubin for sm_{architecture}, not Maxwell,")));
    }
    let sections: BTreeMap<_, _> =
        elf.sections().filter_map(|section| Some((section.name().ok()?, section))).collect();
    let data = |section: Option<&_>| section.map_or(Ok(&[][..]), section_data);

    let mut stacks = HashMap::new();
    for (attribute, payload) in records(data(sections.get(".nv.info"))?) {
        if attribute == MIN_STACK_SIZE {
            let symbol = elf.symbol_by_index(SymbolIndex(payload.u32(0)? as usize));
            stacks.insert(symbol.and_then(|it| it.name()).map_err(bad_elf)?, payload.u32(4)?);
        }
    }

    // Only a kernel has room for constant buffer 0; other text sections are device functions.
    let names = sections.keys().filter_map(|name| name.strip_prefix(".nv.constant0."));
    let kernel = |name| {
        let section = |prefix: &str| sections.get(format!("{prefix}.{name}").as_str());
        let info = data(section(".nv.info"))?;
        let attribute = |wanted| records(info).find(|&(it, _)| it == wanted).map(|it| it.1);
        let threads = attribute(REQUIRED_THREADS).or_else(|| attribute(MAX_THREADS));
        Ok(Kernel {
            name,
            code: data(section(".text"))?,
            literals: data(section(".nv.constant2"))?,
            parameter_bytes: attribute(PARAMETER_BYTES).map_or(Ok(0), |value| value.u16(0))?,
            static_shared_bytes: section(".nv.shared")
                .map_or(0, |shared| shared.size().try_into().unwrap_or(u32::MAX)),
            stack_bytes: Some(stacks.get(name).copied().unwrap_or(0)).filter(|&it| it != u32::MAX),
            workgroup_size: threads.map(|sizes| sizes.triple(0)).transpose()?,
            has_relocations: section(".rel.text").or(section(".rela.text")).is_some(),
        })
    };
    names.map(kernel).collect()
}

pub(crate) fn read(file: &[u8], sink: Sink) -> Result<()> {
    for kernel in kernels(file)? {
        sink(Some(kernel.name.to_owned()), draft(&kernel));
    }
    Ok(())
}

fn draft<'a>(kernel: &Kernel<'a>) -> Result<Draft<'a>> {
    if kernel.has_relocations {
        return Err(Error::Unsupported("a kernel that needs a loader to place addresses".into()));
    }
    Ok(Draft {
        driver: Some(Driver::Cuda),
        parameter_bytes: Some(kernel.parameter_bytes),
        workgroup_size: kernel.workgroup_size,
        shared_memory_size: Some(kernel.static_shared_bytes).filter(|&bytes| bytes != 0),
        shared_memory_may_grow: true,
        local_memory_size: kernel.stack_bytes,
        ..Program::whole(ProgramKind::Compute, kernel.code)?.with_literals(kernel.literals)?.into()
    })
}

fn section_data<'a>(section: &Section<'a, '_>) -> Result<&'a [u8]> {
    section.data().map_err(bad_elf)
}

fn bad_elf(error: object::Error) -> Error {
    Error::malformed(format!("bad ELF file: {error}"))
}

/// The attribute and the payload of each `.nv.info` record.
fn records(mut info: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    const WITH_PAYLOAD: u8 = 4;
    std::iter::from_fn(move || {
        let (head, rest) = info.split_at_checked(4)?;
        let payload;
        (payload, info) = match head[0] {
            WITH_PAYLOAD => rest.split_at_checked(head.u16(2).ok()?.into())?,
            _ => (&head[2..], rest),
        };
        Some((head[1], payload))
    })
}
