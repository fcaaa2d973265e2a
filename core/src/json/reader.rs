//! Serde's view of a [`Cursor`].
//!
//! `serde_json` would take a list for a struct's fields in order, and with `serde_path_to_error` it
//! compiles to three times as much WebAssembly. Here only the call of a visitor is generic.

use super::cursor::{Cursor, Token};
use super::fault::Fault;
use crate::id::exact_integer;
use alloc::borrow::Cow;
use serde::de::value::StrDeserializer;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, Expected, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};

impl Token<'_> {
    fn instead_of(&self, expected: &dyn Expected) -> Fault {
        let found = match *self {
            Self::Null => Unexpected::Unit,
            Self::Flag(flag) => Unexpected::Bool(flag),
            Self::Unsigned(number) => Unexpected::Unsigned(number),
            Self::Signed(number) => Unexpected::Signed(number),
            Self::Float(number) => Unexpected::Float(number),
            Self::Text(ref text) => Unexpected::Str(text),
            Self::List => Unexpected::Seq,
            Self::Object => Unexpected::Map,
        };
        Fault::invalid_type(found, expected)
    }
}

impl<'de> Cursor<'de> {
    fn enter_object(&mut self, expected: &dyn Expected) -> Result<(), Fault> {
        match self.token()? {
            Token::Object => self.enter(b'}'),
            other => Err(other.instead_of(expected)),
        }
    }

    fn enter_list(&mut self) -> Result<(), Fault> {
        match self.token()? {
            Token::List => self.enter(b']'),
            other => Err(other.instead_of(&"a list")),
        }
    }

    fn leave(&mut self, expected: &str) -> Result<(), Fault> {
        match self.next_item()? {
            true => Err(Fault::custom(format_args!("expected {expected}, found more"))),
            false => Ok(()),
        }
    }

    /// Many tools write `60000.0` or `"60000"`.
    fn whole(&mut self) -> Result<u64, Fault> {
        let token = self.token()?;
        let number = match token {
            Token::Unsigned(number) => Some(number),
            Token::Float(number) => exact_integer(number).and_then(|it| it.try_into().ok()),
            Token::Text(ref text) => text.parse().ok(),
            _ => None,
        };
        number.ok_or_else(|| token.instead_of(&"a whole number, 0 or more"))
    }

    /// A variant is its name alone, or an object with that one field.
    fn variant(&mut self, names: &'static [&'static str]) -> Result<Variant<'_, 'de>, Fault> {
        let known = |typed: &str| {
            let name = names.iter().find(|name| name.eq_ignore_ascii_case(typed));
            name.map_or_else(|| Cow::Owned(typed.into()), |name| Cow::Borrowed(*name))
        };
        match self.token()? {
            Token::Text(name) => Ok(Variant { name: known(&name), body: None }),
            Token::Object => {
                self.enter(b'}')?;
                let name = self.next_field()?.map(known);
                let name = name.ok_or_else(|| Fault::custom("expected one field, found none"))?;
                Ok(Variant { name, body: Some(self) })
            }
            other => Err(other.instead_of(&"a name, or an object with one field")),
        }
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Cursor<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.token()? {
            Token::Null => visitor.visit_unit(),
            Token::Flag(flag) => visitor.visit_bool(flag),
            Token::Unsigned(number) => visitor.visit_u64(number),
            Token::Signed(number) => visitor.visit_i64(number),
            Token::Float(number) => visitor.visit_f64(number),
            Token::Text(text) => visitor.visit_str(&text),
            Token::List => self.enter(b']').and_then(|()| visitor.visit_seq(self)),
            Token::Object => self.enter(b'}').and_then(|()| visitor.visit_map(self)),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 f32 f64 char str string bytes byte_buf unit unit_struct identifier
        ignored_any
    }

    forward!(deserialize_u64: deserialize_u8 deserialize_u16 deserialize_u32);

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_u64(self.whole()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if !self.at_null() {
            return visitor.visit_some(self);
        }
        self.token()?;
        visitor.visit_none()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.enter_list()?;
        visitor.visit_seq(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        let tuple = self.deserialize_seq(visitor)?;
        self.leave("the end of the list").map(|()| tuple)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.enter_object(&visitor)?;
        visitor.visit_map(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.enter_object(&"an object")?;
        visitor.visit_map(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let variant = self.variant(names)?;
        let braced = variant.body.is_some();
        let value = visitor.visit_enum(variant)?;
        if braced {
            self.leave("one field")?;
        }
        Ok(value)
    }
}

impl<'de> SeqAccess<'de> for &mut Cursor<'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        if self.next_item()? { seed.deserialize(&mut **self).map(Some) } else { Ok(None) }
    }
}

impl<'de> MapAccess<'de> for &mut Cursor<'de> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.next_field()?.map(|key| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(&mut **self)
    }
}

struct Variant<'a, 'de> {
    name: Cow<'static, str>,
    body: Option<&'a mut Cursor<'de>>,
}

struct Body<'a, 'de>(Option<&'a mut Cursor<'de>>);

impl<'a, 'de> EnumAccess<'de> for Variant<'a, 'de> {
    type Error = Fault;
    type Variant = Body<'a, 'de>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), Fault> {
        Ok((seed.deserialize(StrDeserializer::new(&self.name))?, Body(self.body)))
    }
}

impl<'a, 'de> Body<'a, 'de> {
    fn cursor(self) -> Result<&'a mut Cursor<'de>, Fault> {
        self.0.ok_or_else(|| Fault::custom("expected an object with this name as its one field"))
    }
}

impl<'de> VariantAccess<'de> for Body<'_, 'de> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        match self.0.map(Cursor::token).transpose()? {
            None | Some(Token::Null) => Ok(()),
            Some(other) => Err(other.instead_of(&"the name alone")),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self.cursor()?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Fault> {
        self.cursor()?.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.cursor()?.deserialize_struct("", fields, visitor)
    }
}
