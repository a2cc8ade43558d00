/// Declares a struct of parameters: its fields, validation, reference text and schema.
///
/// A field is required unless it is an `Option` or has a default, which is written as JSON. Aliases follow a
/// `|`, in quotes if they hold a dash. The structs named after `with` are shared groups whose parameters are accepted
/// beside these.
///
/// ```
/// strictplay_modules::parameters! {
///     /// Greets someone.
///     pub struct Greet {
///         /// Who to greet.
///         name | who: String,
///         /// How often.
///         times: u64 = 1,
///     }
/// }
/// ```
#[macro_export]
macro_rules! parameters {
    (
        $(#[doc = $doc:literal])+
        $(#[derive($($derive:path),*)])?
        $visibility:vis struct $name:ident {
            $(
                $(#[doc = $field_doc:literal])+
                $field:ident $(| $alias:tt)* : $type:ty $(= $default:tt)?,
            )*
        }
        $(with { $($group:ident : $group_type:ty),* $(,)? })?
    ) => {
        $(#[doc = $doc])+
        #[derive(Debug $($(, $derive)*)?)]
        $visibility struct $name {
            $($(#[doc = $field_doc])+ pub $field: $type,)*
            $($(pub $group: $group_type,)*)?
        }

        const _: () = {
            use $crate::parameter::{Parameter, Parameters};

            static OWN: [Parameter; <[&str]>::len(&[$(stringify!($field)),*])] = [$(Parameter {
                name: $crate::parameter::spelling(stringify!($field)),
                aliases: &[$($crate::parameter::spelling(stringify!($alias))),*],
                doc: concat!($($field_doc, "\n"),+),
                kind: <$type as $crate::parameter::FromArgument>::KIND,
                required: !<$type as $crate::parameter::FromArgument>::OPTIONAL
                    && <[&str]>::is_empty(&[$(stringify!($default))?]),
                secret: <$type as $crate::parameter::FromArgument>::SECRET,
                default: <[&str]>::first(&[$(stringify!($default))?]).copied(),
                check: |value| <$type as $crate::parameter::FromArgument>::from_argument(value).map(drop),
                refuse_literal: <$type as $crate::parameter::FromArgument>::refuse_literal,
            }),*];

            impl Parameters for $name {
                const DOC: &'static str = concat!($($doc, "\n"),+);

                fn declared() -> Vec<&'static Parameter> {
                    OWN.iter()$($(.chain(<$group_type>::declared()))*)?.collect()
                }

                #[allow(unused_variables)]
                fn take(arguments: &mut $crate::Fields) -> $crate::Result<Self> {
                    let [$($field),*] = &OWN;
                    Ok(Self {
                        $($field: $field.take(arguments)?,)*
                        $($($group: <$group_type>::take(arguments)?,)*)?
                    })
                }
            }
        };
    };
}

/// Declares an enum for a parameter that takes one of a few words.
#[macro_export]
macro_rules! choices {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        $visibility enum $name {
            $($variant),+
        }

        impl $name {
            #[allow(dead_code)]
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl $crate::parameter::FromArgument for $name {
            const KIND: $crate::parameter::Kind = $crate::parameter::Kind::Choice(&[$($word),+]);

            fn from_argument(value: serde_json::Value) -> Result<Self, String> {
                match $crate::parameter::python_text(value).as_str() {
                    $($word => Ok(Self::$variant),)+
                    other => Err(format!("`{other}` is not one of {}", [$($word),+].join(", "))),
                }
            }
        }
    };
}
