//! Instruction sets, and which of them this CPU has.

use std::env;
use std::sync::OnceLock;

use arrow_schema::ArrowError;

use super::names::named_enum;

named_enum! {
    /// An instruction set, fastest first.
    ///
    /// ```
    /// assert!(exactcmp::Isa::Scalar.is_available());
    /// assert!(exactcmp::Isa::current()?.is_available());
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    #[non_exhaustive]
    pub enum Isa ("instruction set") {
        /// x86-64-v4.
        Avx512 = "avx512",
        /// x86-64-v3.
        Avx2 = "avx2",
        /// 64-bit Arm.
        Neon = "neon",
        /// Portable code.
        Scalar = "scalar",
    }
}

const ISA_VARIABLE: &str = "EXACTCMP_ISA";

impl Isa {
    /// Whether this CPU has the instruction set.
    pub fn is_available(self) -> bool {
        Token::new(self).is_some()
    }

    /// The one that `EXACTCMP_ISA` names, or else the best available. The variable is read once.
    ///
    /// # Errors
    /// If the variable names an instruction set that is unknown or that this CPU lacks.
    pub fn current() -> crate::Result<Self> {
        static CURRENT: OnceLock<Result<Isa, String>> = OnceLock::new();
        let current = CURRENT.get_or_init(|| {
            let Some(name) = env::var_os(ISA_VARIABLE).filter(|name| !name.is_empty()) else {
                return Ok(Self::available().next().unwrap_or(Self::Scalar));
            };
            let name = name.to_string_lossy();
            match name.parse::<Self>() {
                Ok(isa) if isa.is_available() => Ok(isa),
                Ok(isa) => Err(format!("{ISA_VARIABLE}: {}", isa.missing())),
                Err(_) => Err(format!(
                    "{ISA_VARIABLE}: unknown instruction set {name:?}: expected one of {}",
                    Self::ALL.map(Self::name).join(", ")
                )),
            }
        });
        current.clone().map_err(ArrowError::InvalidArgumentError)
    }

    fn available() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|isa| isa.is_available())
    }

    pub(crate) fn missing(self) -> String {
        let available: Vec<_> = Self::available().map(Self::name).collect();
        format!("this CPU lacks {self}; it has {}", available.join(", "))
    }
}

/// Proof that the CPU has an instruction set.
#[derive(Clone, Copy)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
    Scalar,
}

impl Token {
    pub(crate) fn new(isa: Isa) -> Option<Self> {
        match isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => pulp::aarch64::Neon::try_new().map(Self::Neon),
            Isa::Scalar => Some(Self::Scalar),
            _ => None,
        }
    }
}
