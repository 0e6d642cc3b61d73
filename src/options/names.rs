//! Enums whose variants have public names.

/// Defines an enum with `ALL`, `name`, `Display` and `FromStr`.
macro_rules! named_enum {
    (
        $(#[$attribute:meta])*
        pub enum $enum:ident ($what:literal) {
            $($(#[$variant_attribute:meta])* $variant:ident = $name:literal,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $enum {
            $($(#[$variant_attribute])* $variant,)*
        }

        impl $enum {
            /// Every variant, in order.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// The name that `Display` writes and `FromStr` reads.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $enum {
            type Err = arrow_schema::ArrowError;

            fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
                let named = |variant: &Self| variant.name().eq_ignore_ascii_case(text);
                Self::ALL.into_iter().find(named).ok_or_else(|| {
                    let known = [$($name),*].join(", ");
                    arrow_schema::ArrowError::InvalidArgumentError(
                        format!("unknown {} {text:?}: expected one of {known}", $what),
                    )
                })
            }
        }
    };
}

pub(crate) use named_enum;
