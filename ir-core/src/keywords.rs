//! The macro behind every table of keywords.

/// Declares an enum whose variants each have a wire number, which the binary form stores and which never changes,
/// and a spelling. Variants are ordered by their position in the table.
macro_rules! keywords {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $wire:literal $spelling:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$variant_meta])* $variant,)* }

        impl $name {
            /// Every variant, in table order.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            /// How the text form writes it.
            pub const fn spelling(self) -> &'static str {
                match self { $(Self::$variant => $spelling,)* }
            }

            /// The variant that the text form writes as `word`.
            pub fn from_spelling(word: &str) -> Option<Self> {
                match word { $($spelling => Some(Self::$variant),)* _ => None }
            }

            /// How the binary form writes it.
            pub const fn wire(self) -> u32 {
                match self { $(Self::$variant => $wire,)* }
            }

            /// The variant that the binary form writes as `number`.
            pub const fn from_wire(number: u32) -> Option<Self> {
                match number { $($wire => Some(Self::$variant),)* _ => None }
            }
        }
    };
}
