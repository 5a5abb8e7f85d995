//! The module being written: its ids, sections, types and constants.

use hashbrown::HashMap;
use heaviside_ir::{ComponentType, LimitError, Type};
use spirv::{AddressingModel, Capability, Decoration, MemoryModel, Op as Spv, StorageClass};

use crate::EmitError;
use crate::capabilities::Requirements;
use crate::section::{ABSENT, Id, Section};

/// The id of the `GLSL.std.450` instructions.
const GLSL: Id = 1;
/// The id of the entry point.
pub(crate) const MAIN: Id = 2;

/// The highest id bound that every consumer must take.
const MOST_IDS: Id = 0x3f_ffff;

/// Unsigned constants below this, which most indices are, need no hashing.
const SMALL_CONSTANTS: usize = 64;

/// The ids that the code asks for all the time.
#[derive(Debug)]
struct Frequent {
    types: [Id; Type::ALL.len()],
    small_constants: [Id; SMALL_CONSTANTS],
    /// Zero and one in each type.
    unit_ranges: [[Id; 2]; Type::ALL.len()],
}

impl Default for Frequent {
    fn default() -> Self {
        Self { types: [ABSENT; _], small_constants: [ABSENT; _], unit_ranges: [[ABSENT; 2]; _] }
    }
}

/// A SPIR-V module under construction.
#[derive(Debug, Default)]
pub(crate) struct Module {
    pub requirements: Requirements,
    /// The entry point and its execution modes.
    pub entry: Section,
    pub names: Section,
    pub decorations: Section,
    /// Types, constants and global variables.
    pub globals: Section,
    pub code: Section,
    /// The variables that the entry point lists.
    pub interface: Vec<Id>,
    minor_version: u8,
    preamble: Section,
    next_id: Id,
    frequent: Frequent,
    /// Each pointer type, after its storage class and pointee. There are few.
    pointers: Vec<(StorageClass, Id, Id)>,
    /// Constants of one word, by their type in the high half and their bits in the low.
    constants: HashMap<u64, Id>,
    /// Every other declaration that is made once, by its opcode and operands.
    declarations: HashMap<(u128, u128), Id>,
}

impl Module {
    /// Starts a module with room for about so many instructions of the IR.
    pub fn reset(&mut self, minor_version: u8, instructions: usize) {
        let Self { preamble, entry, names, decorations, globals, code, .. } = self;
        for section in [preamble, entry, names, decorations, globals, code] {
            section.clear();
        }
        self.code.words.reserve(3 * instructions);
        self.decorations.words.reserve(instructions / 2);
        self.requirements.reset(minor_version);
        self.interface.clear();
        self.minor_version = minor_version;
        self.next_id = MAIN + 1;
        self.frequent = Frequent::default();
        self.pointers.clear();
        self.constants.clear();
        self.declarations.clear();
    }

    #[inline]
    pub fn id(&mut self) -> Id {
        self.ids(1)
    }

    /// The first of `count` consecutive new ids.
    #[inline]
    pub fn ids(&mut self, count: usize) -> Id {
        let first = self.next_id;
        self.next_id += count as u32;
        first
    }

    pub fn require(&mut self, capability: Capability) {
        self.requirements.add(capability);
    }

    /// Writes an instruction that has a result into the code.
    #[inline(always)]
    pub fn compute<const N: usize>(&mut self, op: Spv, ty: Id, operands: [u32; N]) -> Id {
        let id = self.id();
        self.code.write_parts(op, [ty, id], operands);
        id
    }

    /// As [`Self::compute`], for an instruction of `GLSL.std.450`.
    #[inline(always)]
    pub fn compute_extended<const N: usize>(&mut self, op: u32, ty: Id, operands: [Id; N]) -> Id {
        let id = self.id();
        self.code.write_parts(Spv::ExtInst, [ty, id, GLSL, op], operands);
        id
    }

    /// As [`Self::compute`], leaving out the operands that are [`ABSENT`].
    pub fn compute_present(&mut self, op: Spv, ty: Id, operands: &[Id]) -> Id {
        let id = self.id();
        self.code.write_with(op, |words| {
            words.extend_from_slice(&[ty, id]);
            words.extend(operands.iter().filter(|&&operand| operand != ABSENT));
        });
        id
    }

    #[inline]
    pub fn decorate<const N: usize>(&mut self, id: Id, decoration: Decoration, values: [u32; N]) {
        self.decorations.write_parts(Spv::Decorate, [id, decoration as u32], values);
    }

    pub fn decorate_member(&mut self, ty: Id, member: u32, decoration: Decoration, value: u32) {
        self.decorations.write(Spv::MemberDecorate, [ty, member, decoration as u32, value]);
    }

    pub fn name(&mut self, id: Id, name: impl AsRef<[u8]>) {
        self.names.write_text(Spv::Name, &[id], name, &[]);
    }

    /// Declares a global variable.
    pub fn variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let (pointer, id) = (self.pointer(class, ty), self.id());
        self.globals.write(Spv::Variable, [pointer, id, class as u32]);
        if self.minor_version >= 4 || matches!(class, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        id
    }

    /// Declares a type that is distinct from all others.
    #[inline]
    pub fn new_type<const N: usize>(&mut self, op: Spv, operands: [u32; N]) -> Id {
        let id = self.id();
        self.globals.write_parts(op, [id], operands);
        id
    }

    /// The id that `declare` gave when this opcode and these operands were first asked for.
    #[inline]
    pub fn once(&mut self, op: Spv, operands: &[u32], declare: impl FnOnce(&mut Self) -> Id) -> Id {
        let mut words = [op as u32; 8];
        words[1..=operands.len()].copy_from_slice(operands);
        // Two numbers hash several times faster than an array.
        let join = |words: &[u32]| words.iter().rfold(0, |key, &word| key << 32 | u128::from(word));
        let key = (join(&words[..4]), join(&words[4..]));
        self.declarations.get(&key).copied().unwrap_or_else(|| {
            let id = declare(self);
            self.declarations.insert(key, id);
            id
        })
    }

    /// A type that is declared once.
    pub fn shared_type<const N: usize>(&mut self, op: Spv, operands: [u32; N]) -> Id {
        self.once(op, &operands, |module| module.new_type(op, operands))
    }

    /// The id of a type, which is absent until it has been declared.
    #[inline(always)]
    pub fn known_type(&self, ty: Type) -> Id {
        self.frequent.types[ty as usize]
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> Id {
        match self.known_type(ty) {
            ABSENT => self.declare_type(ty),
            id => id,
        }
    }

    #[cold]
    fn declare_type(&mut self, ty: Type) -> Id {
        match ty {
            Type::U8 => self.require(Capability::Int8),
            Type::U16 => self.require(Capability::Int16),
            Type::U64 => self.require(Capability::Int64),
            Type::F16 => self.require(Capability::Float16),
            Type::F64 => self.require(Capability::Float64),
            _ => {}
        }
        let id = match ty {
            Type::Void => self.new_type(Spv::TypeVoid, []),
            Type::Bool => self.new_type(Spv::TypeBool, []),
            _ if ty.components() > 1 => {
                let component = self.ty(ty.component());
                self.new_type(Spv::TypeVector, [component, ty.components() as u32])
            }
            _ if ty.is_float() => self.new_type(Spv::TypeFloat, [8 * ty.bytes()]),
            _ => self.new_type(Spv::TypeInt, [8 * ty.bytes(), 0]),
        };
        self.frequent.types[ty as usize] = id;
        id
    }

    /// The type as which the host sees `count` components of an attribute or a texel.
    #[inline]
    pub fn host_type(&mut self, component_type: ComponentType, count: usize) -> Id {
        match component_type {
            ComponentType::Sint => self.signed_type(count),
            _ => self.ty(component_type.ir_type(count)),
        }
    }

    pub fn signed_type(&mut self, count: usize) -> Id {
        let scalar = self.shared_type(Spv::TypeInt, [32, 1]);
        if count == 1 { scalar } else { self.shared_type(Spv::TypeVector, [scalar, count as u32]) }
    }

    /// An array with no explicit layout.
    pub fn array(&mut self, element: Id, length: u32) -> Id {
        let length = self.uint(length.max(1));
        self.shared_type(Spv::TypeArray, [element, length])
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        let known = self.pointers.iter().rfind(|known| known.1 == pointee && known.0 == class);
        known.map(|known| known.2).unwrap_or_else(|| {
            let id = self.new_type(Spv::TypePointer, [class as u32, pointee]);
            self.pointers.push((class, pointee, id));
            id
        })
    }

    #[inline]
    pub fn uint(&mut self, bits: u32) -> Id {
        match self.frequent.small_constants.get(bits as usize) {
            Some(&id) if id != ABSENT => id,
            _ => self.rare_uint(bits),
        }
    }

    fn rare_uint(&mut self, bits: u32) -> Id {
        let ty = self.ty(Type::U32);
        if bits as usize >= SMALL_CONSTANTS {
            return self.word_constant(ty, bits);
        }
        let id = self.id();
        self.globals.write(Spv::Constant, [ty, id, bits]);
        self.frequent.small_constants[bits as usize] = id;
        id
    }

    /// A constant of a scalar type of at most 32 bits, other than the unsigned word.
    pub fn word_constant(&mut self, ty: Id, bits: u32) -> Id {
        *self.constants.entry(u64::from(ty) << 32 | u64::from(bits)).or_insert_with(|| {
            self.globals.write(Spv::Constant, [ty, self.next_id, bits]);
            self.next_id += 1;
            self.next_id - 1
        })
    }

    /// A scalar constant, from its low and high words.
    #[inline]
    pub fn constant(&mut self, ty: Type, [low, high]: [u32; 2]) -> Id {
        if ty == Type::U32 {
            return self.uint(low);
        }
        let type_id = self.ty(ty);
        match ty {
            Type::Bool if low == 0 => self.shared_value(Spv::ConstantFalse, type_id, &[]),
            Type::Bool => self.shared_value(Spv::ConstantTrue, type_id, &[]),
            Type::U64 | Type::F64 => self.shared_value(Spv::Constant, type_id, &[low, high]),
            _ => self.word_constant(type_id, low),
        }
    }

    /// A float that the caller asks for only once. Only the two that saturation also needs are looked up.
    #[inline]
    pub fn new_float(&mut self, bits: u32) -> Id {
        let ty = self.ty(Type::F32);
        if bits == 0 || bits == 1f32.to_bits() {
            return self.word_constant(ty, bits);
        }
        let id = self.id();
        self.globals.write(Spv::Constant, [ty, id, bits]);
        id
    }

    /// The constants zero and one of a float type.
    #[inline]
    pub fn unit_range(&mut self, ty: Type) -> [Id; 2] {
        if self.frequent.unit_ranges[ty as usize][0] == ABSENT {
            let one = match ty {
                Type::F16 => [0x3c00, 0],
                Type::F64 => [0, (1f64.to_bits() >> 32) as u32],
                _ => [1f32.to_bits(), 0],
            };
            self.frequent.unit_ranges[ty as usize] =
                [[0, 0], one].map(|bits| self.constant(ty, bits));
        }
        self.frequent.unit_ranges[ty as usize]
    }

    pub fn undefined(&mut self, ty: Type) -> Id {
        let ty = self.ty(ty);
        self.shared_value(Spv::Undef, ty, &[])
    }

    /// A value outside any function that is declared once. It has at most four operands.
    pub fn shared_value(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let mut key = [ty; 5];
        key[1..=operands.len()].copy_from_slice(operands);
        self.once(op, &key, |module| {
            let id = module.id();
            module.globals.write_with(op, |words| words.extend([ty, id].iter().chain(operands)));
            id
        })
    }

    /// Joins the sections.
    pub fn finish(&mut self) -> Result<Vec<u32>, EmitError> {
        if self.code.overflowed {
            // A phi has two words for each edge, after three of its own.
            let limit = u64::from(u16::MAX - 3) / 2;
            return Err(EmitError::Limit(LimitError { what: "edges into one join", limit }));
        }
        if self.next_id > MOST_IDS {
            return Err(EmitError::Limit(LimitError {
                what: "SPIR-V ids",
                limit: MOST_IDS.into(),
            }));
        }
        let addressing = if self.requirements.has(Capability::PhysicalStorageBufferAddresses) {
            AddressingModel::PhysicalStorageBuffer64
        } else {
            AddressingModel::Logical
        };
        self.requirements.write(&mut self.preamble);
        self.preamble.write_text(Spv::ExtInstImport, &[GLSL], "GLSL.std.450", &[]);
        self.preamble.write(Spv::MemoryModel, [addressing as u32, MemoryModel::GLSL450 as u32]);

        let version = 1 << 16 | u32::from(self.minor_version) << 8;
        let header = [spirv::MAGIC_NUMBER, version, 0, self.next_id, 0];
        let Self { preamble, entry, names, decorations, globals, code, .. } = &*self;
        let sections = [preamble, entry, names, decorations, globals, code];
        let length: usize = sections.iter().map(|section| section.words.len()).sum();
        let mut words = Vec::with_capacity(header.len() + length);
        words.extend_from_slice(&header);
        for section in sections {
            words.extend_from_slice(&section.words);
        }
        Ok(words)
    }
}
