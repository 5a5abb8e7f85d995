//! The registers that `S2R` and `CS2R` read.

use std::fmt;

use crate::field::{Kind, Value};

/// A special register, by its number. Those that NVIDIA names are constants, which `match` accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpecialRegister(pub u8);

macro_rules! named {
    ($($constant:ident = $number:literal $name:literal,)*) => {
        impl SpecialRegister {
            $(#[doc = concat!("`", $name, "`.")] pub const $constant: Self = Self($number);)*

            /// NVIDIA's name, if it has one.
            pub const fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$constant => Some($name),)*
                    _ => None,
                }
            }
        }
    };
}

named! {
    LANE_ID = 0x00 "SR_LANEID",
    CLOCK = 0x01 "SR_CLOCK",
    VIRTUAL_CONFIGURATION = 0x02 "SR_VIRTCFG",
    VIRTUAL_ID = 0x03 "SR_VIRTID",
    PM0 = 0x04 "SR_PM0",
    PM1 = 0x05 "SR_PM1",
    PM2 = 0x06 "SR_PM2",
    PM3 = 0x07 "SR_PM3",
    PM4 = 0x08 "SR_PM4",
    PM5 = 0x09 "SR_PM5",
    PM6 = 0x0a "SR_PM6",
    PM7 = 0x0b "SR_PM7",
    ORDERING_TICKET = 0x0f "SR_ORDERING_TICKET",
    PRIMITIVE_TYPE = 0x10 "SR_PRIM_TYPE",
    INVOCATION_ID = 0x11 "SR_INVOCATION_ID",
    Y_DIRECTION = 0x12 "SR_Y_DIRECTION",
    THREAD_KILL = 0x13 "SR_THREAD_KILL",
    SHADER_TYPE = 0x14 "SM_SHADER_TYPE",
    DIRECT_CBE_WRITE_ADDRESS_LOW = 0x15 "SR_DIRECTCBEWRITEADDRESSLOW",
    DIRECT_CBE_WRITE_ADDRESS_HIGH = 0x16 "SR_DIRECTCBEWRITEADDRESSHIGH",
    DIRECT_CBE_WRITE_ENABLED = 0x17 "SR_DIRECTCBEWRITEENABLED",
    MACHINE_ID_0 = 0x18 "SR_MACHINE_ID_0",
    MACHINE_ID_1 = 0x19 "SR_MACHINE_ID_1",
    MACHINE_ID_2 = 0x1a "SR_MACHINE_ID_2",
    MACHINE_ID_3 = 0x1b "SR_MACHINE_ID_3",
    AFFINITY = 0x1c "SR_AFFINITY",
    INVOCATION_INFO = 0x1d "SR_INVOCATION_INFO",
    W_SCALE_FACTOR_XY = 0x1e "SR_WSCALEFACTOR_XY",
    W_SCALE_FACTOR_Z = 0x1f "SR_WSCALEFACTOR_Z",
    TID = 0x20 "SR_TID",
    TID_X = 0x21 "SR_TID.X",
    TID_Y = 0x22 "SR_TID.Y",
    TID_Z = 0x23 "SR_TID.Z",
    CTA_PARAM = 0x24 "SR_CTA_PARAM",
    CTAID_X = 0x25 "SR_CTAID.X",
    CTAID_Y = 0x26 "SR_CTAID.Y",
    CTAID_Z = 0x27 "SR_CTAID.Z",
    NTID = 0x28 "SR_NTID",
    CIRCULAR_QUEUE_INCREMENT = 0x29 "SR_CirQueueIncrMinusOne",
    NLATC = 0x2a "SR_NLATC",
    SHARED_WINDOW_LOW = 0x30 "SR_SWINLO",
    SHARED_WINDOW_SIZE = 0x31 "SR_SWINSZ",
    SHARED_MEMORY_SIZE = 0x32 "SR_SMEMSZ",
    SHARED_MEMORY_BANKS = 0x33 "SR_SMEMBANKS",
    LOCAL_WINDOW_LOW = 0x34 "SR_LWINLO",
    LOCAL_WINDOW_SIZE = 0x35 "SR_LWINSZ",
    LOCAL_MEMORY_LOW_SIZE = 0x36 "SR_LMEMLOSZ",
    LOCAL_MEMORY_HIGH_OFFSET = 0x37 "SR_LMEMHIOFF",
    EQ_MASK = 0x38 "SR_EQMASK",
    LT_MASK = 0x39 "SR_LTMASK",
    LE_MASK = 0x3a "SR_LEMASK",
    GT_MASK = 0x3b "SR_GTMASK",
    GE_MASK = 0x3c "SR_GEMASK",
    REGISTER_ALLOCATION = 0x3d "SR_REGALLOC",
    CONTEXT_ADDRESS = 0x3e "SR_CTXADDR",
    GLOBAL_ERROR_STATUS = 0x40 "SR_GLOBALERRORSTATUS",
    WARP_ERROR_STATUS = 0x42 "SR_WARPERRORSTATUS",
    WARP_ERROR_STATUS_CLEAR = 0x43 "SR_WARPERRORSTATUSCLEAR",
    PM_HI0 = 0x48 "SR_PM_HI0",
    PM_HI1 = 0x49 "SR_PM_HI1",
    PM_HI2 = 0x4a "SR_PM_HI2",
    PM_HI3 = 0x4b "SR_PM_HI3",
    PM_HI4 = 0x4c "SR_PM_HI4",
    PM_HI5 = 0x4d "SR_PM_HI5",
    PM_HI6 = 0x4e "SR_PM_HI6",
    PM_HI7 = 0x4f "SR_PM_HI7",
    CLOCK_LOW = 0x50 "SR_CLOCKLO",
    CLOCK_HIGH = 0x51 "SR_CLOCKHI",
    GLOBAL_TIMER_LOW = 0x52 "SR_GLOBALTIMERLO",
    GLOBAL_TIMER_HIGH = 0x53 "SR_GLOBALTIMERHI",
    HARDWARE_TASK_ID = 0x60 "SR_HWTASKID",
    CIRCULAR_QUEUE_ENTRY_INDEX = 0x61 "SR_CIRCULARQUEUEENTRYINDEX",
    CIRCULAR_QUEUE_ENTRY_ADDRESS_LOW = 0x62 "SR_CIRCULARQUEUEENTRYADDRESSLOW",
    CIRCULAR_QUEUE_ENTRY_ADDRESS_HIGH = 0x63 "SR_CIRCULARQUEUEENTRYADDRESSHIGH",
}

impl fmt::Display for SpecialRegister {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => out.write_str(name),
            None => write!(out, "SR{}", self.0),
        }
    }
}

impl Value for SpecialRegister {
    const KIND: Kind = Kind::SpecialRegister;

    #[inline]
    fn from_raw(raw: u64) -> Option<Self> {
        Some(Self(raw as u8))
    }

    #[inline]
    fn to_raw(self) -> u64 {
        self.0.into()
    }
}
